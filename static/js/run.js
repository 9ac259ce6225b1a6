// What a person can do on a run's card: expand a candidate, open a cell of the grid, stop the run.

import { parse } from "./morph.js";

export const request = (url, { body } = {}) => LAV.request(url, { body });

async function openPair(link) {
  const response = await LAV.request(link.href, { source: link });
  if (!response) return;
  const dialog = parse(await response.text()).firstElementChild;
  document.getElementById(dialog.id)?.remove();
  document.body.append(dialog);
  dialog.showModal();
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-expand], [data-pair], [data-stop]");
  if (!control || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (control.matches("[data-pair]")) {
    openPair(control);
  } else if (control.matches("[data-stop]")) {
    LAV.request(control.dataset.stop, { source: control, body: "" });
  } else {
    control.ariaExpanded = String(control.ariaExpanded !== "true");
    control.scrollIntoView({ block: "nearest" });
  }
});

// Clocks run from the age that the server gave, so the browser's own time does not matter.
const starts = new WeakMap();
setInterval(() => {
  for (const clock of document.querySelectorAll("[data-age]")) {
    const { age } = clock.dataset;
    if (starts.get(clock)?.age !== age) starts.set(clock, { age, at: performance.now() - age * 1000 });
    const seconds = Math.max(0, Math.floor((performance.now() - starts.get(clock).at) / 1000));
    const text = seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
    if (clock.textContent !== text) clock.textContent = text;
  }
}, 200);
