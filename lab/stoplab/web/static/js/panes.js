// Switches between the lesson, the report, the last run and the history. On a narrow screen the
// lab is one of those tabs, and on a wide one it stands beside them.

import { byId, on } from "./dom.js";
import { notePlace, returnToPlace } from "./place.js";

const tabs = [...document.querySelectorAll("[role=tab]")];
const nameOf = (tab) => tab.id.replace("-tab", "");
const narrow = matchMedia("screen and (width < 60rem)");
export const shownTab = () => document.body.dataset.tab ?? "lesson";

export function showTab(name) {
  if (name === shownTab() || (name === "lab" && !narrow.matches)) return;
  notePlace();
  document.body.dataset.tab = name;
  for (const tab of tabs) {
    const isChosen = nameOf(tab) === name;
    Object.assign(tab, { ariaSelected: isChosen, tabIndex: isChosen ? 0 : -1 });
    if (nameOf(tab) !== "lab") byId(nameOf(tab)).hidden = !isChosen;
  }
  byId(`${name}-tab`).classList.remove("fresh");
  if (name === "lesson") returnToPlace();
  else if (narrow.matches) document.querySelector("main").scrollIntoView();
  // The button that led here may have been hidden with its tab.
  const isLost = !document.activeElement.checkVisibility({ visibilityProperty: true });
  if (isLost) byId(name === "lab" ? "workspace" : name).focus({ preventScroll: true });
  dispatchEvent(new Event("tab"));
}

export function enlargeTerminal(isEnlarged) {
  byId("enlarge").ariaPressed = byId("workspace").classList.toggle("enlarged", isEnlarged);
}

let wasEnlarged = false;

/** Enlarges the terminal for a coding agent, and afterwards leaves it as the learner had it. */
export function lendRows(isLent) {
  const isEnlarged = byId("enlarge").ariaPressed === "true";
  byId("workspace").classList.toggle("with-agent", isLent);
  if (isLent) wasEnlarged = isEnlarged;
  enlargeTerminal(isLent || (isEnlarged && wasEnlarged));
}

on("click", "[role=tab]", (tab) => showTab(nameOf(tab)));
on("keydown", "[role=tab]", (tab, event) => {
  const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (!step) return;
  const shown = tabs.filter((one) => one.checkVisibility());
  const next = shown.at((shown.indexOf(tab) + step) % shown.length);
  showTab(nameOf(next));
  next.focus();
});
on("click", "main a[href^='#part-']", () => showTab("lesson"));
on("click", "a[href='#editor']", (_link, event) => {
  event.preventDefault();
  showTab("lab");
  document.querySelector(".cm-content")?.focus();
});
on("click", "#enlarge", () => enlargeTerminal(byId("enlarge").ariaPressed !== "true"));
on("focusin", "#editor", () => enlargeTerminal(false));
narrow.addEventListener("change", () => shownTab() === "lab" && showTab("lesson"));
