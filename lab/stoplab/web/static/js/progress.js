// Checks and hints, and the parts of the page that follow the learner's progress.

import { announce, byId, on, tell } from "./dom.js";
import { call, facts, listen, words } from "./lab.js";
import { showTab } from "./panes.js";

const CATCH_UP_MS = 60_000; // For what others change, such as a due time or a mark.
const RETRY_MS = 2000;
const SILENCE_MS = 30_000;

let stamps = JSON.parse(facts.stamps);
let awaited = facts.waiting;
let isSending = false;
let timer, events, followed;
let asking = Promise.resolve();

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
    for (const line of byId("report").querySelectorAll("[data-marking]")) line.innerHTML = JSON.parse(data);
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
  for (const [name, html] of Object.entries(now.parts)) {
    byId(name).innerHTML = html;
    if (byId(name).hidden) byId(`${name}-tab`).classList.add("fresh");
  }
  stamps = now.stamps;
  const steps = [...document.querySelectorAll(".step")];
  steps.forEach((step, index) => step.classList.toggle("passed", index < now.steps_passed));
  const current = steps[now.steps_passed] ?? steps.at(-1);
  if (byId("hints").parentNode !== current) current.append(byId("hints"));
  if ((awaited || now.parts.report) && now.attempt && !now.is_waiting) announce(now.summary);
  awaited = now.is_waiting ? now.attempt : "";
}

export async function check() {
  if (isSending) return;
  byId("check").ariaDisabled = isSending = true;
  showTab("report");
  announce(words.checking);
  const line = Object.assign(document.createElement("p"), { className: "score", textContent: words.checking });
  line.dataset.marking = "";
  byId("report").replaceChildren(line);
  let id;
  try {
    id = await send(newId(), 3);
    await asking; // An answer that is still on its way knows nothing of this attempt.
    awaited = id;
  } catch (error) {
    tell(error.message);
  }
  stamps.report = "";
  if (id) follow();
  else await refresh();
  byId("report").scrollTo(0, 0);
  byId("check").ariaDisabled = isSending = false;
}

/** Sends an attempt, and returns the lab's id for it. However many tries that takes, it is stored once. */
async function send(id, tries) {
  try {
    const { attempt, note } = await call("PUT", `attempts/${id}`);
    if (note) tell(note);
    return attempt;
  } catch (error) {
    if (!error.offline || tries === 1) throw error;
    await new Promise((resolve) => setTimeout(resolve, 1500));
    return send(id, tries - 1);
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
  try {
    await call("POST", "hints");
    await refresh();
    [...document.querySelectorAll(".hint")].at(-1)?.focus();
  } catch (error) {
    tell(error.message);
  }
  button.ariaDisabled = null;
});

follow();
