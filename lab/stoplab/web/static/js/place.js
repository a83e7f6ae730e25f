// Keeps a learner's place in the lesson through a reload, another tab and another language.

import { byId } from "./dom.js";
import { facts } from "./lab.js";
import { keep, kept } from "./storage.js";

const lesson = byId("lesson");
const scroller = () => (getComputedStyle(lesson).overflowY === "auto" ? lesson : document.scrollingElement);
const onScreen = (element) => element.getBoundingClientRect().top;
const topOf = (element) => onScreen(element) - (scroller() === lesson ? onScreen(lesson) : 0);

/** Notes the section at the top, and how much of it has been scrolled past. */
export function notePlace() {
  if (!lesson.checkVisibility()) return;
  const section = [...lesson.querySelectorAll("article > section")].findLast((one) => topOf(one) <= 0);
  keep("place", facts.module, section ? [section.id, -topOf(section) / section.offsetHeight] : null);
}

export function returnToPlace() {
  const [id, share] = kept("place", facts.module) ?? [];
  if (byId(id)) scroller().scrollBy(0, topOf(byId(id)) + share * byId(id).offsetHeight);
  else scroller().scrollTo(0, 0);
}

/** Puts the keyboard where the learner is reading their step, or else at its start. */
export function focusStep() {
  const step = byId("hints").parentElement;
  const [first, last] = [byId("steps-part").offsetHeight, scroller().clientHeight];
  const isInSight = (one) => one.checkVisibility() && topOf(one) > first && topOf(one) < last;
  const target = [...step.children].find(isInSight) ?? step;
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
  if (target === step) step.scrollIntoView();
}

addEventListener("pagehide", notePlace);
history.scrollRestoration = "manual";

/** Goes to the part that a link named, or else to where the learner was. */
export function openAtPlace() {
  const isNew = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  const linked = isNew && byId(location.hash.slice(1));
  history.replaceState(null, "", location.pathname + location.search);
  if (linked) linked.scrollIntoView();
  else returnToPlace();
}
