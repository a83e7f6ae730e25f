// Switches between the lab's tabs and, on a narrow screen, between the lesson and the lab.

import { byId, on } from "./dom.js";

const tabs = [...document.querySelectorAll("[role=tab]")];
const nameOf = (tab) => tab.getAttribute("aria-controls");
const narrow = matchMedia("(width < 60rem)");
let placeInLesson = 0;

export function showSide(side) {
  if (side === (document.body.dataset.side ?? "lesson")) return;
  if (side === "lab") placeInLesson = scrollY;
  document.body.dataset.side = side;
  for (const button of document.querySelectorAll(".sides button")) {
    button.ariaPressed = button.value === side;
  }
  if (!narrow.matches) return;
  if (side === "lab") byId("workspace").focus({ preventScroll: true });
  scrollTo(0, side === "lab" ? byId("workspace").offsetTop : placeInLesson);
}

export function showTab(name) {
  for (const tab of tabs) {
    const isChosen = nameOf(tab) === name;
    Object.assign(tab, { ariaSelected: isChosen, tabIndex: isChosen ? 0 : -1 });
    byId(nameOf(tab)).hidden = !isChosen;
  }
  byId(`${name}-tab`).classList.remove("fresh");
  byId("workspace").classList.toggle("reporting", name !== "terminal");
  showSide("lab");
}

on("click", "[role=tab]", (tab) => showTab(nameOf(tab)));
on("keydown", "[role=tab]", (tab, event) => {
  const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (!step) return;
  const next = tabs.at((tabs.indexOf(tab) + step) % tabs.length);
  showTab(nameOf(next));
  next.focus();
});
on("click", ".sides button", (button) => showSide(button.value));
on("click", "main a[href^='#']", (link) => showSide(link.hash === "#workspace" ? "lab" : "lesson"));
on("click", "#enlarge", (button) => {
  button.ariaPressed = byId("workspace").classList.toggle("enlarged");
});
