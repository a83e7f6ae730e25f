// CodeMirror, in the page's colours and language.

import * as cm from "../vendor/codemirror/index.js";
import { byId } from "./dom.js";
import { marks, setMarkedLine } from "./editor_marks.js";
import { facts, words } from "./lab.js";

// The bundle does not export its tags, so they are found by their colours in one of its themes.
const CLASSES = { "#c678dd": "k", "#98c379": "s", "#7d8799": "c", "#e5c07b": "mi", "#61afef": "nf" };
const colours = cm.HighlightStyle.define(
  cm.oneDarkHighlightStyle.specs
    .filter((spec) => spec.color in CLASSES)
    .map((spec) => ({ tag: spec.tag, class: CLASSES[spec.color] })),
);
const KEPT_FIELDS = { history: cm.historyField };
const fromPage = cm.Annotation.define();
const syntax = new cm.Compartment();
const view = new cm.EditorView({ parent: byId("editor"), extensions: extensionsFor("", true) });
let hasCursor = false;

function extensionsFor(path, isLocked) {
  const changed = (update) => {
    hasCursor ||= update.view.hasFocus;
    if (update.docChanged && !update.transactions.some((one) => one.annotation(fromPage))) {
      byId("editor").dispatchEvent(new Event("edit"));
    }
  };
  return [
    cm.basicSetup,
    cm.EditorView.lineWrapping,
    cm.syntaxHighlighting(colours),
    cm.keymap.of([cm.indentWithTab]),
    cm.indentUnit.of(path.endsWith("js") ? "  " : "    "),
    syntax.of([]),
    marks,
    cm.EditorState.phrases.of(words.phrases),
    cm.EditorState.readOnly.of(isLocked),
    cm.EditorView.cspNonce.of(facts.nonce),
    cm.EditorView.updateListener.of(changed),
    cm.EditorView.contentAttributes.of({
      "aria-label": `${words.editor} ${path}`,
      "aria-describedby": "editor-way-out",
      tabindex: "0",
    }),
  ];
}

export const text = () => view.state.doc.toString();

/** Returns the text, the cursor and all that Undo knows, in the form that `load` takes. */
export const snapshot = () => view.state.toJSON(KEPT_FIELDS);

/** Opens a file with its own history, so that Undo cannot bring in another file's text. */
export function load(path, doc, isLocked, earlier) {
  const extensions = extensionsFor(path, isLocked);
  view.setState(
    earlier ? cm.EditorState.fromJSON(earlier, { extensions }, KEPT_FIELDS) : cm.EditorState.create({ doc, extensions }),
  );
  view.dispatch({ effects: cm.EditorView.scrollIntoView(view.state.selection.main.head, { y: "center" }) });
  hasCursor = false;
  const label = view.contentDOM.ariaLabel;
  cm.LanguageDescription.matchFilename(cm.languages, path)
    ?.load()
    .then((support) => {
      if (view.contentDOM.ariaLabel === label) view.dispatch({ effects: syntax.reconfigure(support) });
    });
}

/** Replaces the text in a way that Undo can reverse. It does not count as the learner's edit. */
export function replace(doc) {
  const insert = view.state.toText(doc);
  if (insert.eq(view.state.doc)) return;
  view.dispatch({
    changes: { from: 0, to: view.state.doc.length, insert },
    selection: { anchor: Math.min(view.state.selection.main.head, insert.length) },
    annotations: [fromPage.of(true), cm.isolateHistory.of("full")],
  });
}

function goTo(anchor, change = {}) {
  view.dispatch(change, { selection: { anchor }, sequential: true });
  view.dispatch({ effects: cm.EditorView.scrollIntoView(anchor, { y: "center" }) });
  view.focus();
}

export function markLine(number) {
  const line = view.state.doc.line(Math.max(1, Math.min(number, view.state.doc.lines)));
  goTo(line.from + line.text.search(/\S|$/), { effects: setMarkedLine.of(line.from) });
}

/** Puts code in place of one of the `gaps`, or with none below the cursor. Returns what it did. */
export function put(code, gaps) {
  if (text().includes(code)) return words.already;
  const change = gaps.length ? inGap(code, gaps) : belowCursor(code);
  if (!change) return gaps.length ? words.noGap : words.where;
  goTo(change.from + change.insert.length, { changes: change });
  return words.put;
}

/** Comments stay when a gap is filled. So a gap of only comments is open while its `next` line follows. */
function inGap(code, gaps) {
  for (const { lines, next } of gaps) {
    const comments = lines.filter((one) => /^\s*(#|\/\/)/.test(one));
    const from = text().indexOf(lines.join("\n"));
    const to = from + lines.join("\n").length;
    const isFilled = comments.length === lines.length && text().slice(to).trim().split("\n")[0] !== next;
    if (from >= 0 && !isFilled) return { from, to, insert: [...comments, code].join("\n") };
  }
  return null;
}

function belowCursor(code) {
  const line = view.state.doc.lineAt(view.state.selection.main.head);
  const above = view.state.sliceDoc(0, line.to).trimEnd().split("\n").at(-1);
  const isInBlock = /^\s|[:{]$/.test(above);
  if (!hasCursor || (/^\s/.test(code) && !isInBlock)) return null;
  if (line.text.trim()) return { from: line.to, to: line.to, insert: `\n${code}` };
  return { from: line.from, to: line.to, insert: code };
}
