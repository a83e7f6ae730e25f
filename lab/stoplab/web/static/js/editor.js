// CodeMirror, in the page's colours.

import * as cm from "../vendor/codemirror/index.js";
import { byId } from "./dom.js";
import { facts, words } from "./lab.js";

// The bundle does not export its tags, so they are found by their colours in one of its themes.
const CLASSES = { "#c678dd": "k", "#98c379": "s", "#7d8799": "c", "#e5c07b": "mi", "#61afef": "nf" };
const colours = cm.HighlightStyle.define(
  cm.oneDarkHighlightStyle.specs
    .filter((spec) => spec.color in CLASSES)
    .map((spec) => ({ tag: spec.tag, class: CLASSES[spec.color] })),
);
const fromServer = cm.Annotation.define();
const syntax = new cm.Compartment();
const view = new cm.EditorView({ parent: byId("editor"), state: stateOf("", "", true) });
let hasCursor = false;

function stateOf(path, doc, isLocked) {
  const changed = (update) => {
    hasCursor ||= update.view.hasFocus;
    if (update.docChanged && !update.transactions.some((one) => one.annotation(fromServer))) {
      byId("editor").dispatchEvent(new Event("edit"));
    }
  };
  return cm.EditorState.create({
    doc,
    extensions: [
      cm.lineNumbers(),
      cm.highlightActiveLineGutter(),
      cm.highlightSpecialChars(),
      cm.EditorView.lineWrapping,
      cm.history(),
      cm.indentOnInput(),
      cm.bracketMatching(),
      cm.syntaxHighlighting(colours),
      cm.keymap.of([...cm.defaultKeymap, ...cm.historyKeymap, cm.indentWithTab]),
      cm.indentUnit.of(path.endsWith("js") ? "  " : "    "),
      syntax.of([]),
      cm.EditorState.readOnly.of(isLocked),
      cm.EditorView.cspNonce.of(facts.nonce),
      cm.EditorView.updateListener.of(changed),
      cm.EditorView.contentAttributes.of({
        "aria-label": `${words.editor} ${path}`,
        "aria-describedby": "editor-way-out",
        tabindex: "0",
      }),
    ],
  });
}

export const text = () => view.state.doc.toString();

/** Opens a file with a fresh history, so that Undo cannot bring in another file's text. */
export function load(path, doc, isLocked) {
  view.setState(stateOf(path, doc, isLocked));
  hasCursor = false;
  const label = view.contentDOM.ariaLabel;
  cm.LanguageDescription.matchFilename(cm.languages, path)
    ?.load()
    .then((support) => {
      if (view.contentDOM.ariaLabel === label) view.dispatch({ effects: syntax.reconfigure(support) });
    });
}

/** Replaces the text in a way that Undo can reverse. */
export function replace(doc, { isSaved }) {
  view.dispatch({
    changes: { from: 0, to: view.state.doc.length, insert: doc },
    selection: { anchor: Math.min(view.state.selection.main.head, doc.length) },
    annotations: isSaved ? fromServer.of(true) : [],
  });
}

/** Puts code in place of one of the `gaps`, or else below the cursor. Returns what it did. */
export function put(code, gaps) {
  if (text().includes(code)) return words.already;
  const gap = gaps.map((lines) => lines.join("\n")).find((lines) => text().includes(lines));
  if (!gap && !hasCursor) return words.where;
  const line = view.state.doc.lineAt(view.state.selection.main.head);
  let change = { from: line.to, to: line.to, insert: `\n${code}` };
  if (gap) {
    const comments = gap.split("\n").filter((one) => /^\s*(#|\/\/)/.test(one));
    const from = text().indexOf(gap);
    change = { from, to: from + gap.length, insert: [...comments, code].join("\n") };
  } else if (!line.text.trim()) {
    change = { from: line.from, to: line.to, insert: code };
  }
  const anchor = change.from + change.insert.length;
  const effects = cm.EditorView.scrollIntoView(anchor, { y: "center" });
  view.dispatch({ changes: change, selection: { anchor }, effects });
  view.focus();
  return words.put;
}
