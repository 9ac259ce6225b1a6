// A run that was opened in flight gets its timeline, cost and actions when it ends.
document.addEventListener("lav:finished", () => location.reload());

// A preset takes the place of the user's own criteria, which one click brings back.
LAV.on("click", "[data-preset]", ({ form, textContent }) => {
  const { criteria } = form.elements;
  const presets = [...form.querySelectorAll("[data-preset]")].map((button) => button.textContent);
  if (!["", ...presets].includes(criteria.value.trim())) {
    Object.assign(form.querySelector("[data-typed]"), { value: criteria.value, hidden: false });
  }
  criteria.value = textContent;
});

LAV.on("click", "[data-typed]", (button) => {
  Object.assign(button.form.elements.criteria, { value: button.value }).focus();
  button.hidden = true;
});
