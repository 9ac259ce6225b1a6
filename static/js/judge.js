// The echo judge's τ slider and Redo button. The server does the maths; this only asks and shows.

import { morph, parse } from "./morph.js";

const calm = matchMedia("(prefers-reduced-motion: reduce)");
const reveal = (element) => element.scrollIntoView({ behavior: calm.matches ? "auto" : "smooth", block: "start" });

async function cardsFrom(url, options) {
  const response = await LAV.request(url, options);
  return response ? [...parse(await response.text()).children] : [];
}

// Replies slide to their new places, so that a change of order is seen.
function reordering(card, change) {
  const replies = () => [...card.querySelectorAll("[data-reply]")];
  const before = replies().map((reply) => [reply.dataset.reply, reply.offsetTop]);
  change();
  if (calm.matches) return;
  replies().forEach((reply, place) => {
    if (before[place][0] === reply.dataset.reply) return;
    const shift = new Map(before).get(reply.dataset.reply) - reply.offsetTop;
    reply.animate({ translate: [`0 ${shift}px`, "0 0"] }, { duration: 280, easing: "ease-out" });
  });
}

// One request at a time, and always one more for the place where the slider came to rest.
const ranking = new WeakSet();

async function rank(card) {
  if (ranking.has(card)) return;
  ranking.add(card);
  let asked;
  while (asked !== card.tau.value) {
    asked = card.tau.value;
    const [ranked] = await cardsFrom(card.dataset.rank, { body: new FormData(card) });
    if (!ranked) break;
    reordering(card, () => morph(card.querySelector(".echo-ranking"), ranked));
  }
  ranking.delete(card);
}

// The judge's own page has one τ, shared by its forms and results.
document.addEventListener("input", ({ target }) => {
  if (!target.matches(".echo-tau input")) return;
  const isShared = document.querySelector("[data-echo-form]");
  for (const slider of isShared ? document.querySelectorAll(".echo-tau input") : [target]) {
    slider.value = target.value;
    slider.nextElementSibling.textContent = slider.valueAsNumber.toFixed(2);
    if (slider.form.matches("[data-echo]")) rank(slider.form);
  }
});

function placeRedos(card, holders) {
  // The page around them listens for the end of its own run.
  for (const holder of holders) holder.addEventListener("lav:finished", (finished) => finished.stopPropagation());
  (card.closest("[data-live-run]") ?? card.closest(".run")).after(...holders);
}

// A page brings back the redos of its judgment, and then theirs.
async function restoreRedos(within) {
  for (const card of within.querySelectorAll("[data-echo]")) {
    const holders = await cardsFrom(card.dataset.redos);
    placeRedos(card, holders);
    holders.forEach(restoreRedos);
  }
}
restoreRedos(document);

// The button that started a run stays off until the run ends.
function hold(button, holder) {
  if (!holder.querySelector("[data-live-run]")) return;
  button.disabled = true;
  holder.addEventListener("lav:finished", () => (button.disabled = false), { once: true });
}

document.addEventListener("submit", async (event) => {
  const { target: card, submitter } = event;
  if (!card.matches("[data-echo]")) return;
  event.preventDefault();
  const [holder] = await cardsFrom(card.dataset.redo, { source: card, body: new FormData(card, submitter) });
  if (!holder) return;
  placeRedos(card, [holder]);
  hold(submitter, holder);
  holder.focus({ preventScroll: true });
  reveal(holder);
});

// An example replaces another example freely, and anything else only after asking.
const typed = () => [...document.querySelectorAll("#echo-fields textarea")].map((field) => field.value.trim()).join("");
let example = "";

document.addEventListener("htmx:confirm", (event) => {
  const question = event.target.closest("[data-replace-typed]")?.dataset.replaceTyped;
  if (question && typed() && typed() !== example && !confirm(question)) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  if (event.target.matches("[data-echo] input")) event.preventDefault(); // it would press the first Redo
  if (event.ctrlKey || event.metaKey) event.target.closest("[data-echo-form]")?.querySelector(".primary").click();
});

document.addEventListener("htmx:afterSettle", ({ target, detail }) => {
  const form = document.querySelector("[data-echo-form]");
  if (target.id === "echo-result") {
    reveal(target);
    hold(form.querySelector(".primary"), target);
  }
  if (target.id !== "echo-fields") return;
  target.querySelector("[aria-invalid]")?.focus();
  if (detail.requestConfig.verb !== "get") return;
  example = typed();
  for (const name of ["user", "scenario", "candidates"]) LAV.keepDraft(form, name);
});
