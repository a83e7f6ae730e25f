// Keeps the editor and the workspace's file in step. Each save names the version it is based on.

import { byId, on, tell } from "./dom.js";
import * as editor from "./editor.js";
import { call, facts, words } from "./lab.js";
import * as progress from "./progress.js";
import { inModule, isMissing, isProgram, nameOf, state, update } from "./state.js";
import { keep, kept } from "./storage.js";

const PAUSE_MS = 1000;
const RETRY_MS = 4000;
let base = ""; // The version that the editor's text started from.
let saved = "";
let unanswered = null; // A text whose save got no response. It is sent again first, or it would look like a clash.
let timer;
let work = Promise.resolve();

/** Runs one task at a time, so that no response arrives for a text since replaced. Returns false if it fails. */
export function inTurn(task) {
  return (work = work.then(task).then(
    (result) => {
      update({ trouble: null });
      return result;
    },
    (error) => {
      if (!error.passing) unanswered = null;
      update({ trouble: error });
      if (error.passing) later(refresh, RETRY_MS);
      return false;
    },
  ));
}

function later(task, milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(task, milliseconds);
}

function noteText() {
  const text = editor.text();
  const isDirty = text !== saved || unanswered !== null || state.isClash;
  keep("draft", state.path, isDirty ? { base, unanswered, text } : null);
  update({ isDirty, hasText: text !== "" });
}

async function look(path) {
  const seen = await call("GET", "files", { query: { path } });
  update({ files: seen.files, versions: seen.versions, lastAttempt: seen.last_attempt });
  return seen;
}

/** Shows a file as it was seen. If it has gone, the editor keeps its text, which may be the only copy. */
function adopt(path, seen) {
  const [isSame, draft] = [path === state.path && !state.fault && !seen.fault, kept("draft", path)];
  if (!isSame) {
    keepUndo();
    editor.load(path, seen.text, Boolean(seen.fault), seen.fault ? null : kept("undo", path));
  }
  if (!isMissing(path)) editor.replace(seen.text);
  [base, saved, unanswered] = [seen.versions[path] ?? "", editor.text(), null];
  keep("open", facts.module, path);
  update({ path, fault: seen.fault, isClash: false, isDirty: false });
  if (seen.fault) return;
  if (!isSame && draft) {
    ({ base, unanswered } = draft);
    editor.replace(draft.text);
  }
  noteText();
}

function keepUndo() {
  if (state.path && !state.fault) keep("undo", state.path, editor.snapshot());
}

/** Saves, and returns whether the file now holds what the editor shows. */
export async function save({ staying = null, always = false } = {}) {
  while (state.isDirty || always) {
    const [path, text] = [state.path, (unanswered ??= editor.text())];
    noteText();
    const answer = await call("PUT", "files", { body: { path, text, base, keep: staying } });
    unanswered = null;
    if (answer.backup) tell(words.backup.replace("{name}", () => answer.backup));
    if (answer.clash && state.isClash) tell(words.chooseText);
    if (staying === "theirs") adopt(path, await look(path));
    else if (!answer.clash) [base, saved] = [answer.version, text];
    update({ isClash: Boolean(answer.clash), versions: { ...state.versions, [path]: answer.version } });
    noteText();
    if (answer.clash) return false;
    [staying, always] = [null, false];
  }
  return true;
}

/** Opens a file. Opening `agent.py` or `agent.js` makes it the program. Call this in turn. */
export async function open(path, { tellsOfChange = false } = {}) {
  if (!(await save())) return false;
  if (isProgram(path) && path !== state.program) {
    await call("PUT", "program", { body: { name: nameOf(path), has_text: Boolean(kept("undo", path)?.doc) } });
    update({ program: path });
    await progress.refresh();
  }
  const seen = await look(path);
  if (state.isDirty) return path === state.path ? save() : open(path); // They have typed meanwhile.
  const hasChanged = path === state.path && seen.versions[path] && seen.versions[path] !== base;
  if (tellsOfChange && hasChanged && !state.fault) tell(words.reloaded);
  adopt(path, seen);
  if (!(await save())) return false;
  // Commands use the program that was saved last, so the page follows if that was done elsewhere.
  // A program that is merely missing is offered back instead.
  const isMeant = !isMissing(state.program) || seen.program === seen.chosen;
  const hasSwitched = seen.program && seen.program !== state.program && isProgram(seen.program) && isMeant;
  return hasSwitched ? open(seen.program) : true;
}

/** Closes the file, and forgets its unsaved text and what Undo could bring back. */
export function discard() {
  for (const kind of ["draft", "undo"]) keep(kind, state.path, null);
  editor.load("", "", true);
  [saved, unanswered] = ["", null];
  update({ path: null, isClash: false, isDirty: false, hasText: false });
}

export const flush = () => inTurn(save);

/** Saves what was typed, and then takes in what a command or another tab has changed. */
export function refresh() {
  return inTurn(async () => {
    if (state.isClash) return false;
    const remembered = kept("open", facts.module);
    const path = state.path ?? (remembered && !isProgram(remembered) ? remembered : state.program);
    return open(path, { tellsOfChange: true });
  });
}

export async function put(code, gaps) {
  const named = gaps.length ? inModule(gaps[0].file) : state.program;
  return (await inTurn(() => open(isProgram(named) ? state.program : named))) ? editor.put(code, gaps) : words.unsaved;
}

export async function showLine(name, line) {
  if (await inTurn(() => inModule(name) === state.path || open(inModule(name)))) editor.markLine(line);
}

byId("editor").addEventListener("edit", () => {
  noteText();
  if (!state.isClash) later(flush, PAUSE_MS);
});
byId("editor").addEventListener("focusout", () => state.isDirty && !state.isClash && flush());
on("keydown", "#editor", (_editor, event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  flush();
});
on("change", "#file", ({ value }) => inTurn(() => open(value)));
on("click", "[data-switch]", (button) => inTurn(() => open(inModule(button.dataset.switch))));
on("click", "#clash button", (button) => inTurn(() => save({ staying: button.value, always: true })));
on("click", "#save-again", () => inTurn(() => save({ always: true })));
addEventListener("pagehide", keepUndo);
addEventListener("beforeunload", (event) => {
  if (state.isDirty || (isMissing(state.path) && state.hasText)) event.preventDefault();
});

refresh();
