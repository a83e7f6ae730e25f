// What any page may have: dialogs, preferences, Copy, forms and live parts.

import { announce, on } from "./dom.js";
import { restoreForms } from "./forms.js";
import "./refresh.js";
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
  steps.form.addEventListener("change", offer);
  offer();
}

restoreForms(document);
