// What every page shares: local times, copying, tabs, dialogs and confirmations.
window.LAV = (() => {
  const language = document.documentElement.lang;
  // The browser's own variant of the page's language, so that en-GB gets its dates.
  const locale = navigator.languages.find((tag) => tag.startsWith(language)) ?? language;
  const announcer = document.getElementById("announcer");

  function on(type, selector, handle) {
    document.addEventListener(type, (event) => {
      const element = event.target.closest?.(selector);
      if (element) handle(element, event);
    });
  }

  let announcement;
  function announce(text) {
    announcer.textContent = text;
    // Cleared, so that the same words can be announced again.
    clearTimeout(announcement);
    announcement = setTimeout(() => announcer.replaceChildren(), 4000);
  }

  const dateFormat = (options) => new Intl.DateTimeFormat(locale, options).format;
  const relativeFormat = new Intl.RelativeTimeFormat(locale, { numeric: "auto" });
  const timeFormats = {
    full: dateFormat({ dateStyle: "medium", timeStyle: "short" }),
    date: dateFormat({ dateStyle: "medium" }),
    time: dateFormat({ timeStyle: "medium" }),
    exact: dateFormat({ dateStyle: "medium", timeStyle: "long" }),
    relative(date) {
      const minutes = Math.floor((Date.now() - date) / 60_000);
      if (minutes < 1) return relativeFormat.format(0, "second");
      if (minutes < 60) return relativeFormat.format(-minutes, "minute");
      if (minutes < 24 * 60) return relativeFormat.format(-Math.floor(minutes / 60), "hour");
      return timeFormats.full(date);
    },
  };

  function enhance(root) {
    // A date without a time belongs to no zone, so it is left alone.
    for (const time of within(root, "time[datetime*=T]")) {
      const date = new Date(time.dateTime);
      time.textContent = timeFormats[time.dataset.style ?? "full"](date);
      time.title = timeFormats.exact(date);
    }
    for (const tab of within(root, "[role=tab]")) tab.tabIndex = tab.ariaSelected === "true" ? 0 : -1;
    for (const dialog of within(root, "dialog[data-show]")) {
      delete dialog.dataset.show;
      dialog.showModal();
    }
  }

  function within(root, selector) {
    return [...(root.matches(selector) ? [root] : []), ...root.querySelectorAll(selector)];
  }

  enhance(document.body);
  document.addEventListener("htmx:load", ({ target }) => enhance(target));
  setInterval(() => document.querySelectorAll("time[data-style=relative]").forEach(enhance), 30_000);

  async function copy(text, button) {
    if (navigator.clipboard) return navigator.clipboard.writeText(text);
    // Plain HTTP on another host has no clipboard API.
    const area = Object.assign(document.createElement("textarea"), { value: text });
    button.after(area);
    area.select();
    document.execCommand("copy");
    area.remove();
    button.focus();
  }

  on("click", "[data-copy]", async (button) => {
    await copy(button.dataset.copy || button.parentElement.querySelector("pre, code").textContent, button);
    button.classList.add("copied");
    announce(announcer.dataset.copied);
    setTimeout(() => button.classList.remove("copied"), 1500);
  });

  const tabsBeside = (tab) => [...tab.closest("[role=tablist]").querySelectorAll("[role=tab]")];
  on("click", "[role=tab]", (chosen) => {
    for (const tab of tabsBeside(chosen)) {
      tab.ariaSelected = tab === chosen;
      tab.tabIndex = tab === chosen ? 0 : -1;
      document.getElementById(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
    }
  });
  on("keydown", "[role=tab]", (tab, event) => {
    const tabs = tabsBeside(tab);
    const at = tabs.indexOf(tab);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    const next = tabs.at(to % tabs.length);
    next.focus();
    next.click();
  });

  on("click", "[data-open]", (button) => document.getElementById(button.dataset.open).showModal());
  on("click", "dialog [data-close]", (button) => button.closest("dialog").close());
  on("submit", "form", (form, event) => {
    const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
    if (question && !confirm(question)) event.preventDefault();
  });

  // A tab's storage is small. What does not fit is forgotten, rather than kept in an older state.
  function remember(key, value) {
    sessionStorage.removeItem(key);
    try {
      sessionStorage.setItem(key, JSON.stringify(value));
    } catch {}
  }

  // Logging out leaves no text behind, in this tab or in the browser's others.
  const logouts = new BroadcastChannel("lav-logout");
  on("submit", "[data-logout]", () => {
    sessionStorage.clear();
    logouts.postMessage(null);
  });
  logouts.onmessage = () => {
    sessionStorage.clear();
    if (document.querySelector("[data-logout]")) location.replace(`/login/?next=${encodeURIComponent(location.pathname + location.search)}`);
  };
  // The address may have changed since the page was rendered, as it does with History's filters.
  on("submit", "[data-language]", (form) => (form.elements.next.value = location.pathname + location.search + location.hash));

  // Browsers keep whole pages for Back, even against `no-store`. Such a page may show what has been
  // deleted since, or belong to someone who has logged out.
  addEventListener("pagehide", ({ persisted }) => (document.body.hidden = persisted));
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

  return { announce, enhance, on, remember };
})();
