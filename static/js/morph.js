// Makes an element match new HTML while keeping its nodes, and with them focus, scroll and selection.
// A node that holds such state needs an id, or Idiomorph may reuse it for a sibling with its tag.

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

// What the reader opened stays open.
const READERS_OWN = new Set(["open", "aria-expanded", "aria-pressed"]);

const callbacks = {
  beforeNodeMorphed(node, model) {
    if (node.matches?.(".raw") && model.matches(".raw")) return false; // run.js fills it
    // A new data-key means a new state, such as reasoning that has ended, so the server decides.
    if (node.dataset?.key !== model.dataset?.key) node.toggleAttribute("open", model.hasAttribute("open"));
    return !node.isEqualNode(model);
  },
  beforeAttributeUpdated: (name) => !READERS_OWN.has(name),
};

export const morph = (node, model) => Idiomorph.morph(node, model, { callbacks });

export const morphChildren = (parent, model) =>
  Idiomorph.morph(parent, [...model.childNodes], { morphStyle: "innerHTML", callbacks });
