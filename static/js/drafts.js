// What was typed into a form[data-draft] outlives a reload and Back. It is kept for this tab and
// this address, until logging out. The form needs an id.
{
  const keyOf = (form) => `lav-draft:${location.pathname}${location.search}#${form.id}`;
  const draftOf = (form) => JSON.parse(sessionStorage.getItem(keyOf(form)) ?? "{}");
  const propertyOf = (control) => (control.matches("[type=checkbox], [type=radio]") ? "checked" : "value");
  const controlsOf = (form, name) =>
    [...form.elements].filter((control) => control.name === name && !control.matches("[type=password], [type=file], [type=hidden]"));

  // Only fields that were touched are kept, so that the others follow their defaults.
  function keepDraft(form, name) {
    const values = controlsOf(form, name).map((control) => control[propertyOf(control)]);
    LAV.remember(keyOf(form), { ...draftOf(form), [name]: values });
  }

  function restore(form) {
    const draft = draftOf(form);
    // A form that grows adds the fields that its draft needs.
    form.dispatchEvent(new CustomEvent("lav:draft", { detail: draft }));
    const restored = Object.entries(draft).flatMap(([name, values]) =>
      controlsOf(form, name).slice(0, values.length).map((control, at) => Object.assign(control, { [propertyOf(control)]: values[at] })),
    );
    for (const control of restored) control.dispatchEvent(new Event("input", { bubbles: true }));
  }

  LAV.on("input", "form[data-draft] [name]", ({ form, name }) => keepDraft(form, name));
  document.addEventListener("DOMContentLoaded", () => document.querySelectorAll("form[data-draft]").forEach(restore));
  LAV.keepDraft = keepDraft;
}
