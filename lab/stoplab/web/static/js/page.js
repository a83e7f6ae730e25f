// What any page may have: dialogs, preferences, Copy, and parts that keep themselves up to date.

import { announce, on } from "./dom.js";
import { ask } from "./person.js";
import { forgetOthers } from "./storage.js";

const root = document.documentElement;
const YEAR_SECONDS = 365 * 24 * 3600;

forgetOthers();
on("click", "[data-opens]", (button) => document.getElementById(button.dataset.opens).showModal());
on("click", "[data-print]", () => print());

on("change", "#reading form", (form) => {
  const chosen = [...new FormData(form)];
  Object.assign(root.dataset, Object.fromEntries(chosen));
  const value = chosen.map((pair) => pair.join(":")).join("|");
  document.cookie = `reading=${value}; path=/; max-age=${YEAR_SECONDS}; samesite=lax`;
  dispatchEvent(new Event("preferences"));
});

on("click", "[data-copy]", async (button) => {
  const code = button.closest(".snippet").querySelector("code");
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    // On plain HTTP there is no clipboard to call.
    getSelection().selectAllChildren(code);
    if (!document.execCommand("copy")) return;
    getSelection().removeAllRanges();
  }
  button.dataset.label ??= button.textContent;
  announce((button.textContent = document.getElementById("announcer").dataset.copied));
  setTimeout(() => (button.textContent = button.dataset.label), 1500);
});

on("click", "[data-answers]", () => {
  for (const yes of document.querySelectorAll("[data-same-name]")) {
    yes.checked ||= !yes.closest("fieldset").querySelector(":checked");
  }
});

// A second click is ignored: it would lose the first response, and a new account's cookie.
on("submit", "form[method=post]", (form, event) => {
  if (Date.now() - form.dataset.sentAt < 3000) event.preventDefault();
  else form.dataset.sentAt = Date.now();
});
// Back cannot show the response to a form again, so it leads to the page that the form was on.
on("submit", "[data-form-page] form[method=post]", () => history.replaceState(null, "", root.dataset.formPage));
document.querySelector(".sends-itself")?.submit();

const zone = document.querySelector("select[name=zone]");
const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zone && [...zone.options].some((one) => one.value === ownZone)) zone.value ||= ownZone;

const steps = document.querySelector("select[name=to_step]");
if (steps) {
  const groups = [...steps.querySelectorAll("optgroup")];
  const offer = () => {
    const chosen = steps.form.elements.module.value;
    groups.filter((group) => group.dataset.module !== chosen).forEach((group) => group.remove());
    if (!steps.querySelector("optgroup")) {
      steps.append(groups.find((group) => group.dataset.module === chosen));
      steps.value = "";
    }
  };
  steps.form.elements.module.addEventListener("change", offer);
  offer();
}

// The live parts of such a page depend on its form.
on("input", "[data-in-address]", (form) => {
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}`);
  clearTimeout(refreshing);
  refreshing = setTimeout(refreshLiveParts, 300);
});

async function refreshLiveParts() {
  const parts = document.querySelectorAll("[data-live]");
  if (!parts.length) return;
  const began = Date.now();
  if (!document.hidden && document.getElementById("live")?.checked !== false) {
    const html = await ask(location.href).then((answer) => answer.text(), () => "");
    const page = new DOMParser().parseFromString(html, "text/html");
    for (const part of parts) replace(part, page.getElementById(part.id));
  }
  clearTimeout(refreshing);
  refreshing = setTimeout(refreshLiveParts, 3000 + 5 * (Date.now() - began));
}

function replace(part, fresh) {
  if (!fresh || fresh.textContent === part.textContent) return;
  const stops = (within) => [...within.querySelectorAll("a, button, summary, [tabindex]")];
  const focused = stops(part).indexOf(document.activeElement);
  const scrolled = part.querySelector(".scrolls")?.scrollLeft;
  part.replaceWith(fresh);
  stops(fresh)[focused]?.focus({ preventScroll: true });
  fresh.querySelector(".scrolls")?.scrollTo({ left: scrolled });
}
let refreshing = setTimeout(refreshLiveParts, 2000);
