// The chat. It sends what it shows: a turn without an answer is marked as left out.

import { byId, deletedAmong, liveRun, recall, reveal, start, submitOf } from "./starting.js";

const form = byId("chat-form");
const thread = byId("thread");
const { prompt, model } = form.elements;
// {prompt, run, answer} for each turn. It lasts as long as the tab, across reloads.
let exchanges = recall("lav-chat", []);
const elements = new WeakMap();

function keep(those) {
  exchanges = those;
  LAV.remember("lav-chat", exchanges);
  submitOf(form).disabled = Boolean(thread.querySelector(".exchange:not(.ended)"));
}

function show(exchange) {
  const element = byId("exchange-template").content.firstElementChild.cloneNode(true);
  elements.set(exchange, element);
  element.querySelector(".said").textContent = exchange.prompt;
  element.querySelector(".said").after(liveRun(exchange.run));
  element.addEventListener("lav:finished", ({ detail }) => {
    if (detail.outcome === "gone") forget([exchange.run]);
    else finish(exchange, element);
  });
  element.addEventListener("lav:retry", (event) => {
    event.preventDefault();
    send(exchange.prompt, exchange);
  });
  return thread.appendChild(element);
}

function finish(exchange, element) {
  const shown = element.querySelector(".candidate.winner > header [data-copy]")?.dataset.copy;
  exchange.answer ??= shown;
  // Where history keeps no content, a reloaded card has none either.
  if (!shown) element.querySelector(".kept-answer").textContent = exchange.answer ?? "";
  element.classList.add("ended");
  element.classList.toggle("left-out", !exchange.answer);
  keep(exchanges);
  if (element !== thread.lastElementChild) return;
  // The winner is what the user came for, so one that does not fit gets the whole width.
  const body = element.querySelector(".winner > .candidate-body");
  if (body?.scrollHeight > body?.clientHeight) body.parentElement.querySelector("[data-expand]").ariaExpanded = "true";
  LAV.announce(element.querySelector(".run-sentence")?.textContent ?? "");
}

function forget(runs) {
  for (const exchange of exchanges.filter(({ run }) => runs.includes(run))) {
    const note = byId("deleted-template").content.cloneNode(true);
    if (elements.has(exchange)) elements.get(exchange).replaceWith(note);
  }
  keep(exchanges.filter(({ run }) => !runs.includes(run)));
}

// A turn that is tried again moves to the end of the chat.
async function send(said, retried) {
  const history = exchanges.filter((exchange) => exchange.answer && exchange !== retried);
  const started = await start(form, { prompt: said, history: JSON.stringify(history) });
  if (!started) return false;
  forget(started.deleted);
  elements.get(retried)?.remove();
  const exchange = { prompt: said, run: started.run };
  reveal(show(exchange));
  keep([...exchanges.filter((other) => other !== retried), exchange]);
  return true;
}

function type(text) {
  prompt.value = text;
  LAV.keepDraft(form, "prompt");
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const said = prompt.value;
  if ((await send(said)) && prompt.value === said) type("");
});

prompt.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  submitOf(form).click();
});

LAV.on("click", "[data-example]", (button) => {
  type(button.textContent);
  prompt.focus();
});

byId("new-chat").addEventListener("click", () => {
  thread.querySelector("[data-stop]")?.click();
  thread.replaceChildren();
  keep([]);
  prompt.focus();
});

const noteModel = () => (byId("small-model").hidden = !/(^|@)local$/.test(model.value.trim() || model.placeholder));
model.addEventListener("input", noteModel);
noteModel();
prompt.focus({ preventScroll: true });

const forgetDeleted = async () => forget(await deletedAmong(exchanges.map(({ run }) => run)));
document.addEventListener("visibilitychange", () => document.hidden || forgetDeleted());

if (exchanges.length) {
  submitOf(form).disabled = true;
  forgetDeleted().then(() => {
    exchanges.forEach(show);
    keep(exchanges);
  });
}
