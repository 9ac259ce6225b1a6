// What every request from a page shares, whether htmx or a script makes it: one action happens once,
// and a failure is shown in one way. The server's side is `explained` in verifier/web/responses.py.
{
  const { on } = LAV;
  const csrf = document.querySelector("meta[name=csrf-token]").content;
  const toast = document.getElementById("toast");
  const toastSlot = toast.querySelector("[data-problem]");

  const slotOf = (source) => source?.closest("form")?.querySelector("[data-problem]");

  function notice(text) {
    const problem = document.getElementById("problem-template").content.cloneNode(true);
    problem.querySelector("p").textContent = text;
    return problem;
  }

  // In the place that the source's form keeps for problems, or else in the toast.
  function show(problem, source) {
    const slot = slotOf(source) ?? toastSlot;
    slot.replaceChildren(problem);
    if (slot === toastSlot) toast.hidden = false;
    else slot.scrollIntoView({ block: "nearest" });
  }

  function showRefusal(source, status, header, body) {
    if (header("LAV-Problem")) show(document.createRange().createContextualFragment(body), source);
    else if (header("Content-Type")?.startsWith("text/plain")) show(notice(body), source);
    else show(notice(`${toast.dataset.failed} (HTTP ${status})`), source);
  }

  const showOffline = (source) => show(notice(toast.dataset.offline), source);

  function answered() {
    if (toastSlot.textContent.trim() === toast.dataset.offline) toast.hidden = true;
  }

  on("click", "#toast > button", () => (toast.hidden = true));

  // An action is busy from its request until the answer, or until the page that it leads to loads.
  const isBusy = (element) => element.ariaBusy === "true";

  function begin(source) {
    source.ariaBusy = "true";
    slotOf(source)?.replaceChildren();
  }

  function end(source, header) {
    if (!header?.("HX-Redirect")) source.ariaBusy = null;
  }

  function swallow(event) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  // The answer to a first click can arrive before the second, which would then act on whatever took
  // the button's place. So the second click of a double click is dropped, as is a held Enter key.
  const ACTIONS = "button:is(:not([type=button]), [hx-post], [data-do], [data-retry], [data-once])";
  addEventListener("click", (event) => {
    const action = event.target.closest?.(ACTIONS);
    if (action && (event.detail > 1 || isBusy(action))) swallow(event);
  }, true);
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && event.target.matches(`input, ${ACTIONS}`)) swallow(event);
  }, true);
  addEventListener("submit", (event) => isBusy(event.target) && swallow(event), true);
  addEventListener("submit", ({ target: form, defaultPrevented }) => {
    if (defaultPrevented || form.method !== "post") return;
    begin(form);
    // No event says that leaving the page was called off, as it can be over unsaved changes.
    setTimeout(() => end(form), 10_000);
  });

  const headerOf = (xhr) => (name) => xhr.getResponseHeader(name);
  const isAction = ({ verb, triggeringEvent }) => verb !== "get" && ["click", "submit"].includes(triggeringEvent?.type);

  document.addEventListener("htmx:configRequest", ({ detail }) => (detail.headers["X-CSRFToken"] = csrf));
  document.addEventListener("htmx:beforeSend", ({ detail: { elt, xhr, requestConfig } }) => {
    if (!isAction(requestConfig)) return;
    begin(elt);
    xhr.addEventListener("loadend", () => end(elt, headerOf(xhr)));
  });
  document.addEventListener("htmx:beforeOnLoad", answered);
  document.addEventListener("htmx:sendError", ({ target }) => showOffline(target));
  document.addEventListener("htmx:responseError", ({ target, detail: { xhr } }) => {
    showRefusal(target, xhr.status, headerOf(xhr), xhr.responseText);
  });

  // Gives the response, or null once the failure is shown or the page is being left.
  // With a body it is a POST. `source` is the form or button that asked.
  async function request(url, { source, body } = {}) {
    if (source && isBusy(source)) return null;
    if (source) begin(source);
    let header;
    try {
      const headers = { "X-CSRFToken": csrf, "HX-Request": "true" };
      const response = await fetch(url, { method: body === undefined ? "GET" : "POST", headers, body });
      header = (name) => response.headers.get(name);
      answered();
      if (header("HX-Redirect")) location.assign(header("HX-Redirect"));
      else if (header("HX-Refresh")) location.reload();
      else if (response.ok) return response;
      else showRefusal(source, response.status, header, await response.text());
    } catch {
      showOffline(source);
    } finally {
      if (source) end(source, header);
    }
    return null;
  }

  // A page that retries in its own way cancels `lav:retry`.
  on("click", "[data-retry]", (button) => {
    const asked = new Event("lav:retry", { bubbles: true, cancelable: true });
    if (button.dispatchEvent(asked)) request(button.dataset.retry, { source: button, body: "" });
  });

  Object.assign(LAV, { request, report: (text, source) => show(notice(text), source) });
}
