// Settings cards. The server judges each draft and renders the card again; this file decides when
// to ask it, and merges the answer without disturbing whoever is typing.
{
  const { announce, on } = LAV;
  const revisionUrl = document.currentScript.dataset.revisionUrl;
  const TYPING_PAUSE_MS = 200;
  const POLL_MS = 1000;

  const checks = new WeakMap(); // a form's timer for its next check
  const requests = new WeakMap(); // what a form has in flight
  const unconfirmed = new WeakSet(); // forms whose last save got no reply
  let answering = ""; // the action whose answer is being merged

  const bodyOf = (form) => form.querySelector(".card-body");
  const isDirty = (form) => "dirty" in bodyOf(form).dataset;
  const controlOf = (element) => element.closest(".card-field")?.querySelector("[name]");

  function expand(toggle, open) {
    toggle.ariaExpanded = open;
    document.getElementById(toggle.getAttribute("aria-controls")).hidden = !open;
  }

  function openLinkedCard() {
    const linked = document.getElementById(location.hash.slice(1));
    const toggle = linked?.closest(".card")?.querySelector(".card-toggle");
    if (!toggle) return;
    expand(toggle, true);
    linked.closest("details")?.setAttribute("open", "");
    linked.scrollIntoView();
  }

  on("click", ".card-toggle", (toggle) => expand(toggle, toggle.ariaExpanded !== "true"));
  addEventListener("hashchange", openLinkedCard);
  openLinkedCard();

  // One request at a time for each form. A newer one waits, and the older one's answer is dropped.
  function send(form, action, button) {
    const running = requests.get(form);
    if (running?.button) return;
    clearTimeout(checks.get(form));
    if (running) {
      running.stale = true;
      running.next = running.next?.button ? running.next : { action, button };
      return;
    }
    if (button) unconfirmed.delete(form);
    const request = { action, button, label: button?.textContent, focused: document.activeElement };
    requests.set(form, request);
    htmx.trigger(form, "card:send");
  }

  on("htmx:configRequest", "[data-editor]", (form, { target, detail }) => {
    if (target !== form) return;
    const { action, button, label } = requests.get(form);
    detail.parameters.do = action;
    if (!button) return;
    // No edit may slip in between an action and its answer.
    bodyOf(form).disabled = true;
    button.textContent = button.dataset.busy ?? label;
  });

  on("htmx:beforeSwap", "[data-editor] .card-body", (body, { target, detail }) => {
    if (target !== body) return;
    const { action, stale } = requests.get(body.form);
    if (stale) detail.shouldSwap = false;
    answering = action;
  });

  on("htmx:afterRequest", "[data-editor]", (form, { target, detail }) => {
    if (target !== form) return;
    const { action, button, label, focused, next } = requests.get(form);
    const { status } = detail.xhr;
    const failure = form.querySelector(".card-failure");
    requests.delete(form);
    answering = "";
    bodyOf(form).disabled = false;
    if (!detail.successful && button) button.textContent = label;
    if (detail.successful) form.querySelector("[data-problem]")?.replaceChildren();
    if (action.startsWith("save") && !detail.successful) {
      // Without LAV's own refusal, the save may have gone through. `poll` finds out.
      const isUnknown = status === 0 || status >= 500;
      if (isUnknown) unconfirmed.add(form);
      failure.textContent = isUnknown ? form.dataset.unconfirmed : form.dataset.failed;
    }
    if (detail.xhr.getResponseHeader("LAV-Saved")) saved(form);
    else {
      if (action === "confirm" && detail.successful) failure.textContent = form.dataset.failed;
      showDirty(form);
    }
    if (action === "theirs:key") form.elements.key.value = "";
    if (button && form.isConnected) refocus(form, action, focused);
    if (next) send(form, next.action, next.button);
  });

  function saved(form) {
    unconfirmed.delete(form);
    form.closest("dialog")?.close();
    for (const report of document.querySelectorAll(".route-report")) report.replaceChildren();
    showDirty(form);
    announce(form.dataset.saved);
    poll();
  }

  function refocus(form, action, focused) {
    const candidates = [
      /^(save|test)/.test(action) && form.querySelector("[aria-invalid], .card-conflict button"),
      form.elements[action.split(":")[1]],
      focused,
      form.querySelector(".card-toggle"),
    ];
    const next = candidates.find((element) => element?.isConnected && !element.disabled);
    next?.focus({ preventScroll: !next.name });
    if (action === "test") form.querySelector(".route-report")?.scrollIntoView({ block: "center" });
  }

  function showDirty(form) {
    const pill = form.querySelector(".unsaved");
    if (pill.hidden && isDirty(form)) announce(form.dataset.edited);
    pill.hidden = !isDirty(form);
  }

  Object.assign(Idiomorph.defaults.callbacks, {
    beforeNodeMorphed(old, next) {
      if (!(old instanceof Element)) return true;
      const outlivesRefresh = answering === "refresh" && old.matches(".card-failure, .card-outcome");
      return !(outlivesRefresh || next.hasAttribute("data-keep"));
    },
    beforeAttributeUpdated(name, element, change) {
      if (name === "value") return element.type !== "password";
      return !(name === "open" && change === "remove");
    },
  });

  on("input", "[data-editor] [name]", ({ form, name }) => {
    // An answer to older text would overwrite the newer.
    if (requests.has(form)) requests.get(form).stale = true;
    unconfirmed.delete(form);
    form.elements[`${name}.reset`]?.remove();
    bodyOf(form).dataset.dirty = "";
    for (const button of form.querySelectorAll("[data-needs-edits]")) button.disabled = false;
    clearTimeout(checks.get(form));
    checks.set(form, setTimeout(() => form.isConnected && send(form, "check"), TYPING_PAUSE_MS));
    showDirty(form);
  });

  function fill(control, text) {
    control.value = text;
    control.dispatchEvent(new Event("input", { bubbles: true }));
  }

  const mayReplace = (button) => confirm(button.parentElement.dataset.replace);

  on("click", "[data-fill]", (button) => {
    const presets = [...button.parentElement.querySelectorAll("[data-text]")];
    const known = presets.flatMap(({ dataset }) => [dataset.fill, dataset.text]);
    const text = controlOf(button).value.trim();
    if (presets.length && text && !known.includes(text) && !mayReplace(button)) return;
    fill(controlOf(button), button.dataset.fill);
    if (!button.ariaPressed) controlOf(button).focus();
  });
  on("change", "[data-append]", (picker) => {
    const list = controlOf(picker);
    fill(list, [list.value.trim(), picker.value].filter(Boolean).join(", "));
    picker.value = "";
  });
  on("click", "[data-do]", (button) => {
    if (!button.dataset.url || makeWayFor(button)) send(button.form, button.dataset.do, button);
  });
  on("change", "[data-choice]", (radio) => send(radio.form, `choose:${radio.value}`, radio));

  // A provider's preset replaces the URL, and a key must not follow from one address to another.
  function makeWayFor(preset) {
    const { url, key } = preset.form.elements;
    if (["", preset.dataset.url].includes(url.value.trim())) return true;
    const isTyped = ![...preset.parentElement.children].some(({ dataset }) => dataset.url === url.value);
    if ((isTyped || key.value) && !mayReplace(preset)) return false;
    key.value = "";
    return true;
  }

  on("submit", "[data-editor]", (form, event) => {
    event.preventDefault();
    send(form, "save", form.querySelector("[type=submit]"));
  });
  on("keydown", "[data-editor] :is(select[name], textarea)", (control, event) => {
    const saves = control.matches("select") || event.ctrlKey || event.metaKey;
    if (event.key !== "Enter" || !saves || !isDirty(control.form)) return;
    event.preventDefault();
    control.form.querySelector("[type=submit]").click();
  });

  addEventListener("beforeunload", (event) => {
    if (document.querySelector(".card-body[data-dirty]")) event.preventDefault();
  });
  // Neither of a dialog's events bubbles.
  addEventListener("cancel", (event) => {
    const { abandon } = event.target.dataset;
    if (abandon && isDirty(event.target) && !confirm(abandon)) event.preventDefault();
  }, true);
  addEventListener("close", ({ target }) => target.matches(".editor") && target.remove(), true);

  async function poll() {
    if (document.hidden) return;
    let revision;
    try {
      ({ revision } = await (await fetch(revisionUrl)).json());
    } catch {
      return; // LAV is restarting, or the login has expired. The next edit will say so.
    }
    for (const view of document.querySelectorAll("[data-revision]")) {
      const isAsking = unconfirmed.has(view) && view.querySelector(".card-failure").textContent === view.dataset.unconfirmed;
      if ((revision <= Number(view.dataset.revision) && !isAsking) || requests.has(view)) continue;
      view.dataset.revision = revision;
      // A slow save may land after the first look, so every later change gets another.
      if (view.matches("[data-editor]")) send(view, unconfirmed.has(view) ? "confirm" : "refresh");
      else htmx.trigger(view, "card:send");
    }
    for (const view of document.querySelectorAll("[data-while-shown]")) {
      if (view.offsetParent) view.dispatchEvent(new Event("card:send"));
    }
  }

  setInterval(poll, POLL_MS);
  document.addEventListener("visibilitychange", poll);
}
