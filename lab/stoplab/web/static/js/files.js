// Keeps the editor and the workspace's file in step. Each save names the version it is based on.

import { byId, on, tell } from "./dom.js";
import * as editor from "./editor.js";
import { call, facts, words } from "./lab.js";
import { person } from "./person.js";

const PAUSE_MS = 1000;
const main = `${facts.module}/${facts.entry}`;
const file = { path: null, version: "", saved: "", isLocked: true };
const isDirty = () => editor.text() !== file.saved;
const shown = (path) => (path.startsWith(`${facts.module}/`) ? path.slice(facts.module.length + 1) : `../${path}`);
// A text whose save got no response. It is sent again first, or it would look like a clash.
let unanswered = null;
let timer;
let work = Promise.resolve();

/** Runs one request at a time, so that no response arrives for a text since replaced. */
function inTurn(task) {
  return (work = work.then(task).then(
    (result) => {
      if (!file.isLocked) byId("trouble").hidden = true;
      return result;
    },
    (error) => {
      if (!error.passing) unanswered = null;
      const message = error.offline ? words.offline : error.message;
      Object.assign(byId("trouble"), { textContent: message, hidden: false });
      byId("saving").textContent = isDirty() ? words.unsaved : "";
      if (error.passing) later(() => (file.path ? flush() : open(main)), 4000);
      return false;
    },
  ));
}

function later(task, milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(task, milliseconds);
}

/** Keeps unsaved text in this tab, so that it survives a reload. */
const draftKey = () => `draft ${person} ${file.path}`;

function keepDraft() {
  try {
    if (isDirty()) sessionStorage[draftKey()] = JSON.stringify([file.version, editor.text()]);
    else sessionStorage.removeItem(draftKey());
  } catch {
    // With storage turned off, the warning on leaving still stands.
  }
}

function takeDraft() {
  try {
    const [version, text] = JSON.parse(sessionStorage[draftKey()]);
    file.version = version;
    editor.replace(text, { isSaved: false });
  } catch {
    // No unsaved text was kept.
  }
}

async function look(path) {
  const seen = await call("GET", "files", { query: { path } });
  const names = seen.files.includes(path) ? seen.files : [path, ...seen.files];
  byId("file").replaceChildren(...names.map((name) => new Option(shown(name), name, false, name === path)));
  byId("missing").hidden = seen.version !== "" || path !== main;
  if (seen.fault) Object.assign(byId("trouble"), { textContent: seen.fault, hidden: false });
  return seen;
}

function adopt(seen) {
  const isLocked = Boolean(seen.fault);
  if (seen.path === file.path && isLocked === file.isLocked) editor.replace(seen.text, { isSaved: true });
  else editor.load(seen.path, seen.text, isLocked);
  Object.assign(file, { path: seen.path, version: seen.version, saved: editor.text(), isLocked });
  byId("saving").textContent = isLocked ? "" : words.saved;
}

/** Saves, and returns whether the file now holds what the editor shows. */
async function save(keep = null, evenIfEmpty = false) {
  while (isDirty() || evenIfEmpty || unanswered !== null) {
    const text = (unanswered ??= editor.text());
    const answer = await call("PUT", "files", { body: { path: file.path, text, base: file.version, keep } });
    unanswered = null;
    byId("clash").hidden = !answer.clash;
    if (answer.clash) {
      byId("saving").textContent = words.unsaved;
      return false;
    }
    if (answer.backup) tell(words.backup.replace("{name}", () => answer.backup));
    if (keep === "theirs") adopt(await look(file.path));
    else Object.assign(file, { version: answer.version, saved: text });
    keepDraft();
    [keep, evenIfEmpty] = [null, false];
  }
  if (!file.isLocked) byId("saving").textContent = words.saved;
  byId("clash").hidden = true;
  return true;
}

function open(path, { create = false } = {}) {
  return inTurn(async () => {
    if (file.path) byId("file").value = file.path;
    if (!(await save())) return false;
    const seen = await look(path);
    if (!(await save())) return false; // They may have typed meanwhile.
    adopt(seen);
    takeDraft();
    return save(null, create && seen.version === "");
  });
}

export const flush = () => inTurn(() => save());

export function refresh() {
  return inTurn(async () => {
    if (!file.path || isDirty() || unanswered !== null) return;
    const seen = await look(file.path);
    if (isDirty() || seen.version === file.version) return;
    adopt(seen);
    tell(words.reloaded);
  });
}

export async function put(code, gaps) {
  await work;
  if (file.path !== main && !(await open(main))) return words.unsaved;
  return editor.put(code, gaps);
}

byId("editor").addEventListener("edit", () => {
  keepDraft();
  if (!byId("clash").hidden) return;
  byId("saving").textContent = words.saving;
  later(flush, PAUSE_MS);
});
byId("editor").addEventListener("focusout", () => isDirty() && flush());
on("keydown", "#editor", (_editor, event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  flush();
});
on("change", "#file", (select) => open(select.value));
on("click", "#clash button", (button) => inTurn(() => save(button.value)));
on("submit", "#new-file form", (form, event) => {
  const name = form.elements.name.value.trim();
  if (event.submitter.value) open(`${facts.module}/${name}`, { create: true });
});
addEventListener("beforeunload", (event) => isDirty() && event.preventDefault());

byId("saving").textContent = words.loading;
open(main);
