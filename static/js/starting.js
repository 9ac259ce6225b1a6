// What the playground's two forms share: starting a run, and showing it.

// Roughly what a turn takes once its candidates and grid have filled.
const CARD_HEIGHT = 680;

export const byId = (id) => document.getElementById(id);
export const recall = (key, otherwise) => JSON.parse(sessionStorage.getItem(key)) ?? otherwise;
export const submitOf = (form) => form.querySelector("[type=submit]");

export function liveRun(id) {
  const holder = document.createElement("div");
  holder.dataset.liveRun = id;
  return holder;
}

export function reveal(element) {
  if (element.getBoundingClientRect().top + CARD_HEIGHT > innerHeight) element.scrollIntoView();
}

// Gives the server's answer, or nothing if the run did not start.
export async function start(form, extra = {}) {
  if (submitOf(form).disabled) return;
  const body = new FormData(form);
  for (const [name, value] of Object.entries(extra)) body.set(name, value);
  return (await LAV.request(form.action, { source: form, body }))?.json();
}

// Which of these runs have been deleted. The tab's own copy of their text must go too.
export async function deletedAmong(ids) {
  if (!ids.length) return [];
  const body = new URLSearchParams(ids.map((id) => ["run", id]));
  const response = await LAV.request(byId("thread").dataset.deletedUrl, { body });
  return response ? response.json() : [];
}
