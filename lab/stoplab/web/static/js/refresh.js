// Keeps a page's `data-live` parts up to date, and says so when it cannot.

import { byId, on } from "./dom.js";
import { restoreForms } from "./forms.js";
import { ask } from "./person.js";

const root = document.documentElement;
const PATIENCE_MS = 15_000;
const parts = () => [...document.querySelectorAll("[data-live]")];
// Each copy of a form has new tokens, which are no reason to replace it.
const contentOf = (part) => part.outerHTML.replace(/name="(once|csrf_token)" value="[^"]*"/g, "");
const shown = new Map(parts().map((part) => [part.id, contentOf(part)]));
let [updatedAt, timer, latest] = [new Date(), null, 0];

function refreshIn(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(refresh, milliseconds);
}

async function refresh() {
  if (!parts().length || document.hidden) return;
  if (byId("live")?.checked === false) return showState("paused");
  const [began, turn] = [Date.now(), ++latest];
  const [state, page] = await fetchPage();
  if (turn !== latest) return;
  if (page) {
    for (const part of parts()) replace(part, page.getElementById(part.id));
    updatedAt = new Date();
  }
  showState(state);
  refreshIn(Math.min(3000 + 5 * (Date.now() - began), PATIENCE_MS));
}

/** Returns why the page is out of date, or else null and a fresh copy of it. */
async function fetchPage() {
  try {
    const options = { redirect: "manual", signal: AbortSignal.timeout(PATIENCE_MS) };
    const address = new URL(root.dataset.formPage ?? "", location.href);
    address.searchParams.set("lang", root.lang); // Another tab may have chosen the other one since.
    const answer = await ask(address, options);
    if (answer.status === 401) return ["signed-out"];
    if (!answer.ok) return [answer.status < 500 ? "gone" : "unreachable"];
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    return parts().every((part) => page.getElementById(part.id)) ? [null, page] : ["gone"];
  } catch {
    return ["unreachable"];
  }
}

function showState(state) {
  const notice = byId("out-of-date");
  if ((notice.dataset.state || null) === state) return;
  Object.assign(notice, { hidden: !state }).dataset.state = state ?? "";
  const isToday = updatedAt.toDateString() === new Date().toDateString();
  const style = { timeStyle: "short", hourCycle: "h23", ...(isToday ? {} : { dateStyle: "medium" }) };
  notice.querySelector("time").textContent = updatedAt.toLocaleString(root.lang, style);
  for (const reason of notice.querySelectorAll("[data-state]")) reason.hidden = reason.dataset.state !== state;
  if (byId("live")) byId("live").indeterminate = Boolean(state) && byId("live").checked;
}

/** Replaces a part, and keeps the reader's place in it. A part that is being typed in waits. */
function replace(part, fresh) {
  const [content, focused] = [contentOf(fresh), part.contains(document.activeElement) && document.activeElement];
  if (content === shown.get(part.id) || (focused && focused.matches("input, select, textarea"))) return;
  shown.set(part.id, content);
  const scrolled = [...part.querySelectorAll(".scrolls")].map((box) => [box.scrollLeft, box.scrollTop]);
  const opened = new Map([...part.querySelectorAll("details")].map((one) => [identityOf(one), one.open]));
  const identity = focused && identityOf(focused);
  part.replaceWith(fresh);
  for (const one of fresh.querySelectorAll("details")) one.open = opened.get(identityOf(one)) ?? one.open;
  restoreForms(fresh);
  const stops = [...fresh.querySelectorAll("a, button, summary, [tabindex]")];
  if (focused) stops.find((one) => identityOf(one) === identity)?.focus({ preventScroll: true });
  fresh.querySelectorAll(".scrolls").forEach((box, index) => box.scrollTo(...(scrolled[index] ?? [0, 0])));
}

/** Says which element this is wherever it stands, since learners change places on a page. */
function identityOf(one) {
  const address = one.getAttribute("href") ?? one.form?.getAttribute("action");
  return `${one.tagName} ${one.id || address || one.closest("[id]").id} ${one.value ?? ""}`;
}

// The live parts of such a page depend on its form.
on("input", "[data-in-address]", (form) => {
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}`);
  if (byId("live")) byId("live").checked = true;
  refreshIn(300);
});
on("change", "#live", () => refreshIn(0));
document.addEventListener("visibilitychange", () => refreshIn(0));
addEventListener("online", () => refreshIn(0));
refreshIn(2000);
