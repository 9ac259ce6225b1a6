// The form that starts an evaluation, and keeping one's place while its results come in.
(() => {
  const form = document.getElementById("start");

  function countCombinations() {
    const values = new FormData(form);
    const chosen = (name) => new Set(values.getAll(name).map((v) => v.trim()).filter(Boolean)).size || 1;
    form.elements.combinations.value = chosen("verifier") * chosen("criteria") * chosen("schedule");
  }

  if (form) countCombinations();
  LAV.on("input", "#start", countCombinations);

  function addVerifier() {
    const button = document.getElementById("add-verifier");
    const input = button.previousElementSibling.cloneNode();
    input.value = "";
    button.before(input);
    return input;
  }

  LAV.on("click", "#add-verifier", () => addVerifier().focus());
  form?.addEventListener("lav:draft", ({ detail }) => detail.verifier?.slice(1).forEach(addVerifier));

  let scrolled = [];
  let state = document.getElementById("state")?.textContent;
  document.addEventListener("htmx:beforeSwap", () => {
    scrolled = [...document.querySelectorAll(".table-wrap")].map((table) => [table.id, table.scrollLeft]);
  });
  document.addEventListener("htmx:afterSwap", () => {
    for (const [id, left] of scrolled) document.getElementById(id)?.scrollTo({ left });
    const now = document.getElementById("state")?.textContent;
    if (now !== state) LAV.announce((state = now));
  });
})();
