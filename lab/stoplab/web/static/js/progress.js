// Checks and hints, and the parts of the page that follow the learner's progress.

import { announce, byId, on, tell } from "./dom.js";
import { showHistory, showTimes } from "./history.js";
import { call, facts, listen, words } from "./lab.js";
import { showTab } from "./panes.js";
import { notePlace, returnToPlace } from "./place.js";
import { nameOf, state, update } from "./state.js";

const CATCH_UP_MS = 60_000; // For what others change, such as a due time or a mark.
const RETRY_MS = 2000;
const SILENCE_MS = 30_000;
const SENDING_TRIES = 4;

let stamps = JSON.parse(facts.stamps);
let latest = facts.attempt;
let awaited = facts.waiting;
let timer, events, followed, sent;
let asking = Promise.resolve();

/** Returns the latest attempt, unless this page sent it. */
export const latestFromElsewhere = () => (latest === sent?.replaceAll("-", "") ? null : latest);

export function refresh() {
  return (asking = asking.then(async () => {
    try {
      if (!document.hidden || awaited) show(await call("GET", "progress", { query: stamps }));
      follow();
    } catch {
      events?.close();
      refreshIn(awaited ? RETRY_MS : CATCH_UP_MS);
    }
  }));
}

/** Starts afresh after a pause, unless the server is heard from first. */
function refreshIn(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(() => {
    events?.close();
    refresh();
  }, milliseconds);
}

/** Listens to the marking of the awaited attempt. The server says when there is more to fetch. */
function follow() {
  if (awaited && awaited === followed && events.readyState !== EventSource.CLOSED) return;
  events?.close();
  refreshIn(awaited ? SILENCE_MS : CATCH_UP_MS);
  if (!(followed = awaited)) return;
  events = listen(`attempts/${awaited}/events`);
  events.addEventListener("marking", ({ data }) => {
    refreshIn(SILENCE_MS);
    for (const line of byId("report-part").querySelectorAll("[data-marking]")) line.innerHTML = JSON.parse(data);
  });
  events.addEventListener("failure", refresh);
  events.addEventListener("marked", () => {
    events.close();
    refresh();
  });
  events.addEventListener("error", () => {
    events.close();
    refreshIn(RETRY_MS);
  });
}

function show(now) {
  const hints = byId("hints");
  if (now.parts.lesson) notePlace();
  for (const [name, html] of Object.entries(now.parts)) {
    (name === "hints" ? hints : byId(`${name}-part`)).innerHTML = html;
  }
  const isNew = (now.attempt ?? "") !== latest;
  if (byId("report").hidden && now.parts.report && (isNew || awaited)) byId("report-tab").classList.add("fresh");
  if (byId("run").hidden && now.parts.run) byId("run-tab").classList.add("fresh");
  showStep(now.steps_passed, hints);
  if (now.parts.lesson && byId("lesson").checkVisibility()) returnToPlace();
  if ((awaited || isNew) && now.attempt && !now.is_waiting) announce(now.summary);
  if (awaited || isNew) showHistory();
  // The answer to a check may have been lost after the lab had stored it.
  if (isNew && state.check?.hasFailed) update({ check: null });
  [stamps, latest, awaited] = [now.stamps, now.attempt ?? "", now.is_waiting ? now.attempt : ""];
  noteReport();
}

function showStep(passed, hints) {
  const steps = [...document.querySelectorAll(".step")];
  steps.forEach((step, index) => step.classList.toggle("passed", index < passed));
  const current = steps[passed] ?? steps.at(-1);
  if (hints.parentNode !== current) current.lastElementChild.before(hints);
}

function noteReport() {
  showTimes(byId("report-part"));
  update({ marked: JSON.parse(byId("report-part").querySelector("[data-marked]")?.dataset.marked ?? null) });
}

/** Has the program marked. The earlier report is hidden at once, and stays so if the check fails. */
export async function check(requireSaved) {
  if (state.check && !state.check.hasFailed) return;
  update({ check: { text: words.checking } });
  showTab("report");
  announce(words.checking);
  try {
    const { attempt, note } = await send((sent = newId()), requireSaved, SENDING_TRIES);
    if (note) tell(note);
    await asking; // An answer that is still on its way knows nothing of this attempt.
    [awaited, stamps.report] = [attempt, ""];
    byId("report-part").replaceChildren(byId("stored").content.cloneNode(true));
    update({ check: null, marked: null });
    follow();
  } catch (error) {
    update({ check: { text: error.message, hasFailed: true } });
  }
  byId("report").scrollTo(0, 0);
}

/** Saves and sends an attempt. However many tries that takes, it is stored once. */
async function send(id, requireSaved, tries) {
  try {
    await requireSaved();
    return await call("PUT", `attempts/${id}`, { query: { program: nameOf(state.program) } });
  } catch (error) {
    if (!error.offline || tries === 1) throw error;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    return send(id, requireSaved, tries - 1);
  }
}

/** Makes a UUID, since `crypto.randomUUID` is missing on plain HTTP. */
function newId() {
  const digit = () => (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16);
  return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, digit);
}

on("click", "[data-hint]", async (button) => {
  if (button.ariaDisabled) return;
  button.ariaDisabled = true;
  const panel = button.closest("[role=tabpanel]");
  try {
    await call("POST", "hints");
    await refresh();
    [...panel.querySelectorAll(".hint")].at(-1)?.focus();
  } catch (error) {
    tell(error.message);
  }
  button.ariaDisabled = null;
});

showStep(document.querySelectorAll(".step.passed").length, byId("hints"));
noteReport();
follow();
