// Saves what is put in a lesson's cells, and shows the server's verdict.

import { on } from "./dom.js";
import { call, facts } from "./lab.js";
import { keep, kept } from "./storage.js";

const PAUSE_MS = 700;
const RETRY_MS = 5000;
const unsaved = kept("draft", `${facts.module} cells`) ?? {};
const timers = {};
let saving = Promise.resolve(); // Answers are saved in order, so the last one stays.

const cellCalled = (id) => document.querySelector(`[data-cell="${id}"]`);
const valueOf = (cell) => cell.querySelector("select, [type=text], :checked").value;

/** Saves an answer after a pause. One that is still being typed is not called wrong yet. */
function saveSoon(id, text, { pause = 0, isFinal = true } = {}) {
  unsaved[id] = text;
  keep("draft", `${facts.module} cells`, unsaved);
  clearTimeout(timers[id]);
  timers[id] = setTimeout(() => (saving = saving.then(() => save(id, text, isFinal))), pause);
  if (isFinal && text.trim()) cellCalled(id).classList.add("answered");
}

async function save(id, text, isFinal) {
  const verdict = () => cellCalled(id).querySelector(".verdict");
  try {
    const answer = await call("PUT", `cells/${id}`, { body: { text } });
    verdict().innerHTML = isFinal || answer.is_right ? answer.verdict : "";
    if (answer.is_right) cellCalled(id).classList.add("answered");
  } catch (error) {
    verdict().textContent = error.message;
    if (error.passing) return unsaved[id] === text && saveSoon(id, text, { pause: RETRY_MS, isFinal });
  }
  if (unsaved[id] === text) delete unsaved[id];
  keep("draft", `${facts.module} cells`, unsaved);
}

on("input", "[data-cell]", (cell) => saveSoon(cell.dataset.cell, valueOf(cell), { pause: PAUSE_MS, isFinal: false }));
on("change", "[data-cell]", (cell) => saveSoon(cell.dataset.cell, valueOf(cell)));
on("click", "[data-shows]", (button) => {
  const cell = button.closest("[data-cell]");
  const input = cell.querySelector("input");
  input.focus();
  saveSoon(cell.dataset.cell, (input.value = button.dataset.shows));
});

for (const [id, text] of Object.entries(unsaved).filter(([id]) => cellCalled(id))) {
  for (const field of cellCalled(id).querySelectorAll("input, select")) {
    if (field.type === "radio") field.checked = field.value === text;
    else field.value = text;
  }
  saveSoon(id, text);
}
