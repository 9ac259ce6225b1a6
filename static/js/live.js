// Keeps [data-live-run] elements and the #feed of runs in flight equal to the server's state.
// The changes are described in verifier/web/live/mirror.py.

import { morph, morphChildren, parse } from "./morph.js";
import { connect } from "./socket.js";

const feed = document.getElementById("feed");
const followed = new Map();
const inFeed = new Map();
const known = new WeakSet();
let send;

const holderOf = (id) => followed.get(id) ?? inFeed.get(id);
const partOf = (id, part) => holderOf(id)?.querySelector(`[data-part="${part}"]`);
const streamOf = (id, part, field) => partOf(id, part)?.querySelector(`[data-stream="${field}"]`);

// Growing text stays in view, unless the reader has scrolled away from its end.
const grown = new Set();
const scrolledAway = new WeakSet();

function grew(stream) {
  stream.classList.toggle("mono", /^(```|~~~)/.test(stream.firstChild?.substringData(0, 3) ?? ""));
  if (!grown.size) requestAnimationFrame(scrollToEnds);
  grown.add(stream.closest(".candidate-body"));
}

function scrollToEnds() {
  const inView = (body) => body.checkVisibility({ contentVisibilityAuto: true });
  const ends = [...grown].filter((body) => !scrolledAway.has(body) && inView(body)).map((body) => [body, body.scrollHeight]);
  for (const [body, end] of ends) body.scrollTop = end;
  grown.clear();
}

const lastTops = new WeakMap();
document.addEventListener("scroll", ({ target: body }) => {
  if (!body.matches?.(".streaming > .candidate-body")) return;
  const atEnd = body.scrollHeight - body.scrollTop - body.clientHeight < 8;
  if (atEnd) scrolledAway.delete(body);
  else if (body.scrollTop < lastTops.get(body)) scrolledAway.add(body);
  lastTops.set(body, body.scrollTop);
}, true);

// A finished answer is read from its start.
function rewinding(element, change) {
  const bodies = [...element.querySelectorAll(".streaming > .candidate-body")];
  change();
  for (const body of bodies) {
    if (!body.matches(".streaming > *") && !scrolledAway.has(body)) body.scrollTop = 0;
  }
  LAV.enhance(element);
}

const isRunning = (holder) => holder.firstElementChild?.dataset.outcome === "running";
const isBeingRead = (holder) => holder.matches(":hover, :focus-within");

// Of the feed's finished runs, the last to end stays open. The others keep their header.
function foldAllBut(latest) {
  for (const holder of inFeed.values()) {
    const ended = holder.firstElementChild && !isRunning(holder);
    if (ended && holder !== latest && !isBeingRead(holder)) holder.classList.add("folded");
  }
}

const changes = {
  card(id, html) {
    const holder = holderOf(id);
    if (!holder) return;
    rewinding(holder, () => morphChildren(holder, parse(html)));
    const { outcome } = holder.firstElementChild.dataset;
    if (outcome === "running") return;
    if (inFeed.has(id)) foldAllBut(holder);
    if (followed.delete(id)) {
      holder.dispatchEvent(new CustomEvent("lav:finished", { bubbles: true, detail: { id, outcome } }));
    }
  },
  part(id, part, html) {
    const element = partOf(id, part);
    if (element) rewinding(element, () => morph(element, parse(html).firstElementChild));
  },
  append(id, part, field, text) {
    const stream = streamOf(id, part, field);
    if (!stream) return;
    if (stream.firstChild) stream.firstChild.appendData(text);
    else stream.append(text);
    grew(stream);
  },
  settle(id, part, html, text) {
    const stream = streamOf(id, part, "text");
    if (!stream) return;
    partOf(id, part).querySelector("[data-settled]").append(parse(html));
    stream.textContent = text;
    grew(stream);
  },
  feed(ids, more) {
    for (const [id, holder] of inFeed) {
      if (ids.includes(id) || (isBeingRead(holder) && !isRunning(holder))) continue;
      holder.remove();
      inFeed.delete(id);
    }
    for (const id of ids) {
      if (inFeed.has(id) || document.querySelector(`[data-live-run="${CSS.escape(id)}"]`)) continue;
      const holder = document.createElement("div");
      holder.dataset.feedRun = id;
      feed.insertBefore(holder, [...feed.children].find((other) => other.dataset.feedRun < id) ?? null);
      inFeed.set(id, holder);
    }
    document.getElementById("feed-more").textContent = more;
  },
};

function start() {
  send ??= connect("/ws/runs", feed ? { feed: "" } : {}, {
    opened() {
      delete document.body.dataset.offline;
      send({ follow: [...followed.keys()] });
    },
    closed: () => (document.body.dataset.offline = ""),
    apply: ([name, ...values]) => changes[name](...values),
  });
}

function followNew() {
  for (const holder of document.querySelectorAll("[data-live-run]")) {
    if (known.has(holder)) continue;
    known.add(holder);
    const id = holder.dataset.liveRun;
    inFeed.get(id)?.remove();
    inFeed.delete(id);
    followed.set(id, holder);
    start();
    send({ follow: [id] });
  }
}

new MutationObserver((mutations) => {
  const added = mutations.flatMap((mutation) => [...mutation.addedNodes]);
  if (added.some((node) => node.matches?.("[data-live-run], :has([data-live-run])"))) followNew();
}).observe(document.body, { childList: true, subtree: true });

followNew();
if (feed) start();
