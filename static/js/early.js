// Holds a form that is sent before the page's scripts have run. The browser would post it itself,
// and show the fragment that comes back as a whole page.
{
  let held = null;
  const hold = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
    held = event;
  };
  addEventListener("submit", hold, true);
  // On the window, so that it follows the document's listeners, with which htmx starts.
  addEventListener("DOMContentLoaded", () => {
    removeEventListener("submit", hold, true);
    held?.target.requestSubmit(held.submitter);
  });
}
