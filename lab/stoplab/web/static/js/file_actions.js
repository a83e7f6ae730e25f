// Makes, renames, deletes, uploads and downloads files, and brings back earlier ones.

import { byId, on, tell } from "./dom.js";
import * as editor from "./editor.js";
import { discard, inTurn, open, refresh, save } from "./files.js";
import { call, words } from "./lab.js";
import { showTab } from "./panes.js";
import * as progress from "./progress.js";
import { inModule, isMissing, nameOf, state } from "./state.js";

const MAX_UPLOAD_BYTES = 512 * 1024;
const withName = (sentence, name) => sentence.replace("{name}", () => name);

/** Runs an action in turn. Its error is told once, since nothing tries it again. */
function act(action) {
  inTurn(() => action().catch((error) => tell(error.message)));
  refresh();
}

async function create(_path, name) {
  const path = inModule(name);
  if ((await open(path)) && isMissing(path)) await save({ always: true });
}

async function rename(path, name) {
  const to = path.replace(/[^/]+$/, () => name);
  if (to === path || !(await save())) return;
  await call("PATCH", "files", { body: { path, to } });
  if (path === state.path && !state.isDirty) discard();
  await open(to);
}

async function remove(path) {
  await call("DELETE", "files", { body: { path } });
  if (path === state.path) discard();
  await open(state.program);
}

async function upload(file) {
  if (file.size > MAX_UPLOAD_BYTES) return tell(withName(words.tooLarge, file.name));
  const bytes = new Uint8Array(await file.arrayBuffer());
  const content = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  await replaceFiles("files", { name: file.name, content }, words.uploaded, file.name);
}

/** Downloads the open file. If it cannot be saved, the editor's text is downloaded in its place. */
async function download() {
  let content = editor.text();
  if (!state.isDirty && !isMissing(state.path)) {
    const answer = await call("GET", "files/content", { query: { path: state.path } });
    content = Uint8Array.from(atob(answer.content), (character) => character.charCodeAt(0));
  }
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: state.path.split("/").at(-1) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Has the lab write files, opens the main one, and says where those that it replaced are kept. */
async function replaceFiles(route, body, sentence, name = null) {
  // The text of a deleted file may be only in the editor. Once saved, it gets a backup like any other.
  if (!(await save({ always: isMissing(state.path) && state.hasText }))) return showTab("lab");
  const { file, backups } = await call("POST", route, { body });
  await open(inModule(name ?? file));
  const kept = backups.length ? withName(words.backup, backups.join(", ")) : "";
  tell(`${withName(sentence, name ?? file)} ${kept}`);
  showTab("lab");
  await progress.refresh();
}

const DIALOGS = { "new-file": create, "rename-file": rename, "delete-file": remove };

on("click", "#file-menu button", (button) => {
  byId("file-menu").hidePopover();
  const dialog = byId(button.dataset.opens);
  if (!dialog) return;
  dialog.dataset.path = state.path ?? state.program; // Another may be open by the time that it is acted on.
  const name = dialog.dataset.path.split("/").at(-1);
  for (const field of dialog.querySelectorAll("input")) field.value = dialog.id === "rename-file" ? name : "";
  for (const place of dialog.querySelectorAll("code")) place.textContent = name;
});
on("submit", ".file-dialog form", (form, event) => {
  const [{ id, dataset }, name] = [form.parentElement, form.elements.name?.value.trim()];
  const { path } = dataset;
  if (event.submitter.value) act(() => DIALOGS[id](path, name));
});
on("click", "#download", () => state.path && act(download));
on("click", "#upload", () => byId("uploaded").click());
on("change", "#uploaded", (field) => {
  for (const file of field.files) act(() => upload(file));
  field.value = "";
});
on("click", "[data-reset]", () => {
  const body = { name: nameOf(state.program) };
  act(() => replaceFiles("reset", body, words.wasReset));
});
on("click", "[data-restore]", (button) => {
  act(() => replaceFiles("history", { attempt: Number(button.dataset.restore) }, words.restored));
});
on("click", "#bring-back", () => {
  const body = { attempt: state.lastAttempt.number, only: state.lastAttempt.files.filter(isMissing).map(nameOf) };
  act(() => replaceFiles("history", body, words.restored, nameOf(state.path)));
});
