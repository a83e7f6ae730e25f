// Raises and lowers a learner's hand. The request that brings their place is also a heartbeat.

import { announce, byId, on } from "./dom.js";
import { ask } from "./person.js";

const hand = byId("hand");
const [BEAT_MS, WAITING_BEAT_MS, HIDDEN_BEAT_MS, PATIENCE_MS] = [10_000, 4000, 60_000, 15_000];
const shown = {};
let [usedAt, timer, latest] = [Date.now(), null, 0];

for (const type of ["keydown", "pointerdown", "pointermove", "wheel"]) {
  addEventListener(type, () => (usedAt = Date.now()), { capture: true, passive: true });
}

/** Calls the lab. An error's message is for the learner. */
async function call(method, path, isRepeat = false) {
  const address = new URL(`/modules/${encodeURIComponent(hand.dataset.module)}/${path}`, location.href);
  address.searchParams.set("lang", document.documentElement.lang);
  const headers = { Accept: "application/json", "X-CSRFToken": hand.dataset.csrf };
  const data = await ask(address, { method, headers, signal: AbortSignal.timeout(PATIENCE_MS) })
    .then((answer) => answer.json())
    .catch(() => ({ error: hand.dataset.unsent }));
  if (data.csrf && !isRepeat) {
    hand.dataset.csrf = data.csrf; // They have signed in again since the page was opened.
    return call(method, path, true);
  }
  if (data.error) throw new Error(data.error);
  return data;
}

/** Shows the lab's answer, unless a later request has been sent. Then it waits for the next beat. */
async function exchange(method, path) {
  const turn = ++latest;
  clearTimeout(timer);
  try {
    const news = await call(method, path);
    if (turn === latest) show(news);
  } catch (error) {
    // A place that can no longer be followed is not left standing as if it were true.
    if (turn === latest && (method !== "GET" || isRaised())) showError(error.message);
  }
  if (turn !== latest) return;
  timer = setTimeout(beat, document.hidden ? HIDDEN_BEAT_MS : isRaised() ? WAITING_BEAT_MS : BEAT_MS);
}

const beat = () => exchange("GET", `presence?quiet=${Math.round((Date.now() - usedAt) / 1000)}`);
const isRaised = () => hand.querySelector("button")?.value === "DELETE";
const place = () => hand.querySelector("strong");

function show(news) {
  if (news.hand !== shown.hand) {
    const [hadFocus, before] = [hand.contains(document.activeElement), place()?.textContent];
    hand.innerHTML = news.hand;
    if (hadFocus) hand.querySelector("button")?.focus();
    if (place()?.textContent && place().textContent !== before) announce(place().textContent);
  }
  if (news.comments !== undefined && news.comments !== shown.comments && byId("new-comments")) {
    byId("new-comments").innerHTML = news.comments;
    dispatchEvent(new Event("new-comments"));
  }
  Object.assign(shown, news);
}

function showError(text) {
  if (place().textContent !== text) announce(text);
  Object.assign(place(), { textContent: text, title: text, className: "wrong" });
  shown.hand = null;
}

// The second click of a double click would lower the hand that the first has raised.
on("click", "#hand button", (button, event) => event.detail < 2 && exchange(button.value, "hand"));
document.addEventListener("visibilitychange", () => document.hidden || beat());
addEventListener("online", beat);
beat();
