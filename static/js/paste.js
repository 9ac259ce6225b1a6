// The form for pasted candidates. Its result and its tab outlive a reload and Back, as its text does.

import { byId, deletedAmong, liveRun, recall, reveal, start, submitOf } from "./starting.js";

const form = byId("paste-form");
const pasted = byId("pasted");
const result = byId("paste-result");

function resize(count) {
  while (pasted.children.length > count) pasted.lastElementChild.remove();
  while (pasted.children.length < count) {
    const field = pasted.appendChild(pasted.firstElementChild.cloneNode(true));
    field.querySelector("[data-number]").textContent = pasted.children.length;
    field.querySelector("textarea").value = "";
  }
  byId("add-candidate").disabled = count >= Number(pasted.dataset.most);
  byId("remove-candidate").hidden = count <= 2;
}

for (const [id, step] of [["add-candidate", 1], ["remove-candidate", -1]]) {
  byId(id).addEventListener("click", () => {
    resize(pasted.children.length + step);
    LAV.keepDraft(form, "candidate");
    pasted.lastElementChild.querySelector("textarea").focus();
  });
}
form.addEventListener("lav:draft", ({ detail }) => resize(detail.candidate?.length ?? 2));

function show(run) {
  submitOf(form).disabled = true;
  result.replaceChildren(liveRun(run));
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const started = await start(form);
  if (!started) return;
  LAV.remember("lav-pasted", started.run);
  LAV.remember("lav-pasted-as-judged", true);
  show(started.run);
  reveal(result);
});

result.addEventListener("lav:finished", () => (submitOf(form).disabled = false));
result.addEventListener("lav:retry", (event) => {
  event.preventDefault();
  form.requestSubmit();
});

LAV.on("click", "#chat-tab, #paste-tab", ({ id }) => LAV.remember("lav-tab", id));
byId(recall("lav-tab", "chat-tab")).click();

form.addEventListener("input", ({ isTrusted }) => isTrusted && sessionStorage.removeItem("lav-pasted-as-judged"));

// A deleted run takes the form's text with it, unless that has been edited since.
const earlier = recall("lav-pasted");
if (earlier) {
  deletedAmong([earlier]).then(([deleted]) => {
    if (!deleted) return show(earlier);
    sessionStorage.removeItem("lav-pasted");
    if (!recall("lav-pasted-as-judged")) return;
    form.reset();
    for (const name of ["question", "candidate"]) LAV.keepDraft(form, name);
  });
}
