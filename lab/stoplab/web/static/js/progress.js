// Checks and hints, and the parts of the page that follow the learner's progress.

import { announce, byId, on, tell } from "./dom.js";
import { call, facts, words } from "./lab.js";
import { showTab } from "./panes.js";

let stamps = JSON.parse(facts.stamps);
let awaited = facts.waiting;
let isSending = false;
let timer;
let asking = Promise.resolve();

export function refresh() {
  return (asking = asking.then(async () => {
    clearTimeout(timer);
    let pause = awaited ? 3000 : 20_000;
    try {
      if (!document.hidden || awaited) show(await call("GET", "progress", { query: stamps }));
      if (awaited) pause = 400;
    } catch {
      // The next poll tries again.
    }
    timer = setTimeout(refresh, pause);
  }));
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
  byId("report").replaceChildren(Object.assign(document.createElement("p"), { textContent: words.checking }));
  try {
    await send(newId(), 3);
    awaited = true;
  } catch (error) {
    tell(error.message);
  }
  stamps.report = "";
  await refresh();
  byId("report").scrollTo(0, 0);
  byId("check").ariaDisabled = isSending = false;
}

/** Sends an attempt. Every try has the same id, so the attempt is stored once. */
async function send(id, tries) {
  try {
    const { note } = await call("PUT", `attempts/${id}`);
    if (note) tell(note);
  } catch (error) {
    if (!error.offline || tries === 1) throw error;
    await new Promise((resolve) => setTimeout(resolve, 1500));
    await send(id, tries - 1);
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

timer = setTimeout(refresh, awaited ? 400 : 20_000);
