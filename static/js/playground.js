// The chat, the form for pasted candidates, and the status strip.

import { morphChildren, parse } from "./morph.js";
import { connect } from "./socket.js";

// Roughly what a turn takes once its candidates and grid have filled.
const CARD_HEIGHT = 680;

const byId = (id) => document.getElementById(id);
const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

connect("/ws/status", {}, {
  apply([id, html]) {
    morphChildren(byId(id), parse(html));
    LAV.enhance(byId(id));
  },
});

function liveRun(id) {
  const holder = create("div");
  holder.dataset.liveRun = id;
  return holder;
}

function reveal(element) {
  if (element.getBoundingClientRect().top + CARD_HEIGHT > innerHeight) element.scrollIntoView();
}

// Gives the id of the run that the form starts. Its button stays disabled until that run ends.
async function start(form, extra = {}) {
  const body = new FormData(form);
  for (const [name, value] of Object.entries(extra)) body.set(name, value);
  setBusy(form, true);
  const response = await LAV.request(form.action, { source: form, body });
  const { run } = (await response?.json()) ?? {};
  setBusy(form, Boolean(run));
  return run;
}

const submitOf = (form) => form.querySelector("[type=submit]");
const setBusy = (form, busy) => (submitOf(form).disabled = busy);

const chatForm = byId("chat-form");
const thread = byId("thread");
const { prompt, model } = chatForm.elements;
// {prompt, run, answer} for each turn. It lasts as long as the tab, across reloads.
let exchanges = JSON.parse(sessionStorage.getItem("lav-chat") ?? "[]");
model.value = sessionStorage.getItem("lav-model") ?? "";

const remember = () => sessionStorage.setItem("lav-chat", JSON.stringify(exchanges));

function show(exchange) {
  const element = create("div", { className: "exchange" });
  element.append(create("p", { className: "said pre", textContent: exchange.prompt, tabIndex: 0 }), liveRun(exchange.run));
  thread.append(element);
  setBusy(chatForm, true);
  element.addEventListener("lav:finished", () => {
    exchange.answer ??= element.querySelector(".candidate.winner > header [data-copy]")?.dataset.copy;
    if (element !== thread.lastElementChild) return;
    // The winner is what the user came for, so one that does not fit gets the whole width.
    const body = element.querySelector(".winner > .candidate-body");
    if (body?.scrollHeight > body?.clientHeight) body.parentElement.querySelector("[data-expand]").ariaExpanded = "true";
    setBusy(chatForm, false);
    LAV.announce(element.querySelector(".run-sentence")?.textContent ?? "");
    remember();
  });
  return element;
}

chatForm.addEventListener("submit", async (event) => {
  event.preventDefault();
  const history = exchanges.filter(({ answer }) => answer).map(({ prompt, answer }) => ({ prompt, answer }));
  const said = prompt.value;
  const run = await start(chatForm, { history: JSON.stringify(history) });
  if (!run) return;
  if (prompt.value === said) prompt.value = "";
  const exchange = { prompt: said, run };
  exchanges.push(exchange);
  reveal(show(exchange));
  remember();
});

prompt.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  submitOf(chatForm).click();
});

LAV.on("click", "[data-example]", (button) => {
  prompt.value = button.textContent;
  prompt.focus();
});

byId("new-chat").addEventListener("click", () => {
  thread.querySelector("[data-stop]")?.click();
  thread.replaceChildren();
  exchanges = [];
  remember();
  setBusy(chatForm, false);
  prompt.focus();
});

function noteModel() {
  byId("small-model").hidden = !/(^|@)local$/.test(model.value.trim() || model.placeholder);
  sessionStorage.setItem("lav-model", model.value);
}

model.addEventListener("input", noteModel);
noteModel();
exchanges.forEach(show);
prompt.focus({ preventScroll: true });

const pasteForm = byId("paste-form");
const pasted = byId("pasted");

function offerButtons() {
  byId("add-candidate").disabled = pasted.children.length >= Number(pasted.dataset.most);
  byId("remove-candidate").hidden = pasted.children.length <= 2;
  pasted.lastElementChild.querySelector("textarea").focus();
}

byId("add-candidate").addEventListener("click", () => {
  const field = pasted.appendChild(pasted.firstElementChild.cloneNode(true));
  field.querySelector("[data-number]").textContent = pasted.children.length;
  field.querySelector("textarea").value = "";
  offerButtons();
});

byId("remove-candidate").addEventListener("click", () => {
  pasted.lastElementChild.remove();
  offerButtons();
});

pasteForm.addEventListener("submit", async (event) => {
  event.preventDefault();
  const run = await start(pasteForm);
  if (!run) return;
  byId("paste-result").replaceChildren(liveRun(run));
  reveal(byId("paste-result"));
});

byId("paste-result").addEventListener("lav:finished", () => setBusy(pasteForm, false));
