// What a person can do on a run's card: expand a candidate or see it raw, open a cell of the grid, stop the run.

import { morphChildren, parse } from "./morph.js";

const PAIR_REFRESH_MS = 700;

async function fetchPair(url, source) {
  const response = await LAV.request(url, { source });
  return response && parse(await response.text()).firstElementChild;
}

// An open cell follows its run, until it has been fetched once after the run's end.
async function openPair(link) {
  const card = link.closest("[data-run]");
  const isLive = () => card?.isConnected && card.dataset.outcome === "running";
  const url = link.href; // the link itself may be reused for another cell
  let live = isLive();
  const dialog = await fetchPair(url, link);
  if (!dialog) return;
  document.getElementById(dialog.id)?.remove();
  document.body.append(dialog);
  dialog.showModal();
  while (live) {
    await new Promise((resolve) => setTimeout(resolve, PAIR_REFRESH_MS));
    if (!dialog.open) return;
    live = isLive();
    const fresh = await fetchPair(url);
    if (fresh) morphChildren(dialog, fresh);
  }
}

// The text is in the page once, on the copy button.
LAV.on("click", "[data-show-raw]", (button) => {
  const candidate = button.closest(".candidate");
  candidate.querySelector(".raw").textContent = candidate.querySelector("[data-copy]").dataset.copy;
  button.ariaPressed = String(button.ariaPressed !== "true");
});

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

const SILENT_SECONDS = 20;
const SIGNS_OF_LIFE = ".candidate.complete, :is([data-stream], [data-settled]):not(:empty)";

// Clocks run from the age that the server gave, so the browser's own time does not matter.
const starts = new WeakMap();
setInterval(() => {
  for (const clock of document.querySelectorAll("[data-age]")) {
    const { age } = clock.dataset;
    if (starts.get(clock)?.age !== age) starts.set(clock, { age, at: performance.now() - age * 1000 });
    const seconds = Math.max(0, Math.floor((performance.now() - starts.get(clock).at) / 1000));
    const text = seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
    if (clock.textContent !== text) clock.textContent = text;
    const card = clock.closest(".run");
    const silence = card.querySelector("[data-silence]");
    if (silence) silence.hidden = seconds < SILENT_SECONDS || Boolean(card.querySelector(SIGNS_OF_LIFE));
  }
}, 200);
