// What the page knows about a learner's work: which file is the program, what is saved, and what the
// report was about. Other scripts only update this, and every notice about it is drawn from here.

import { byId } from "./dom.js";
import { facts, words } from "./lab.js";

export const state = {
  program: `${facts.module}/${facts.entry}`, // The file that Run and Check use.
  files: [],
  versions: {}, // Of files in the workspace, as last seen. A missing file's is empty.
  lastAttempt: { number: null, files: [] }, // Missing files are offered back from it.

  path: null, // The file in the editor.
  fault: null, // Why it cannot be edited.
  hasText: false,
  isDirty: false,
  isClash: false,
  trouble: null, // The error of the last request about files.

  marked: null, // The versions of the files that the report is about.
  check: null, // Until the lab has stored a check: its `text`, and whether it `hasFailed`.
};

export const isMissing = (path) => state.versions[path] === "";
export const inModule = (name) => `${facts.module}/${name}`;
export const nameOf = (path) => (path.startsWith(inModule("")) ? path.slice(facts.module.length + 1) : `../${path}`);
const isAgent = (name) => name.startsWith("agent.") && /^agent\.(py|[cm]?js)$/i.test(name);
const hasOwnFiles = !isAgent(facts.entry); // Such a module names its main file, and marks others too.
export const isProgram = (path) => (hasOwnFiles ? nameOf(path) === facts.entry : isAgent(nameOf(path)));

export function update(changes) {
  const before = JSON.stringify(state.versions);
  Object.assign(state, changes);
  if (JSON.stringify(state.versions) !== before) dispatchEvent(new Event("versions"));
  drawFiles();
  drawSaving();
  drawReport();
}

function show(id, text, isShown = Boolean(text)) {
  const [notice, line] = [byId(id), byId(id).querySelector("span") ?? byId(id)];
  notice.hidden = !isShown;
  if (text && line.textContent !== text) line.textContent = text; // Or a screen reader would repeat it.
}

const about = (sentence, path) => sentence.replace("{name}", () => nameOf(path));

function drawFiles() {
  const { program, path } = state;
  const paths = [...new Set([program, ...state.lastAttempt.files, path ?? program, ...state.files])];
  const labels = paths.map((one) => (isMissing(one) ? about(words.missingName, one) : nameOf(one)));
  if (labels.join("") !== byId("file").textContent) {
    byId("file").replaceChildren(...paths.map((one, index) => new Option(labels[index], one)));
  }
  byId("file").value = path ?? program;
  const isOther = Boolean(path) && path !== program && !hasOwnFiles;
  show("other-file", about(words.otherFile, program), isOther && !isMissing(program));
  for (const button of document.querySelectorAll("[data-switch]")) {
    button.parentElement.hidden = inModule(button.dataset.switch) === program;
  }
}

function drawSaving() {
  const { path, fault, trouble, isDirty, isClash, lastAttempt } = state;
  const isGone = isMissing(path) && !isDirty;
  const isUnsaved = isGone || (isDirty && Boolean(trouble || isClash));
  const progress = isDirty ? words.saving : words.saved;
  byId("saving").textContent = isUnsaved ? words.unsaved : fault ? "" : path ? progress : words.loading;
  byId("saving").classList.toggle("wrong", isUnsaved);
  show("trouble", trouble ? (trouble.offline ? words.offline : trouble.message) : fault);
  byId("sign-in-again").hidden = !trouble?.isSignedOut;
  byId("clash").hidden = !isClash;
  show("missing", path && about(words.missing, path), isGone);
  byId("save-again").hidden = !state.hasText;
  byId("bring-back").hidden = !lastAttempt.files.includes(path);
  byId("missing").querySelector("[data-reset]").hidden = path !== state.program;
}

function drawReport() {
  const { marked, check, versions } = state;
  show("checking", check?.text, Boolean(check) && !check.hasFailed);
  show("unchecked", check?.text, Boolean(check?.hasFailed));
  byId("report-part").hidden = Boolean(check);
  const hasChanged = ([path, version]) =>
    (state.isDirty && path === state.path) || (versions[path] ?? version) !== version;
  const isStale = !check && Object.entries(marked ?? {}).some(hasChanged);
  byId("stale").hidden = !isStale;
  byId("report").classList.toggle("stale", isStale);
}
