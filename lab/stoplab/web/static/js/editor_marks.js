// Underlines what the editor's parser cannot read, and marks the line that a report points to.

import * as cm from "../vendor/codemirror/index.js";
import { byId } from "./dom.js";
import { words } from "./lab.js";

const underline = cm.Decoration.mark({ class: "syntax-error", attributes: { title: words.syntaxError } });

/** Returns the place of each error. Where something is missing, that is the word before it. */
function errorsIn(state) {
  const [tree, found] = [cm.syntaxTree(state), new Map()];
  tree.iterate({
    enter({ type, from, to }) {
      // The parser reads a long file in parts, and the end of a part is no error.
      if (!type.isError || (tree.length < state.doc.length && to >= tree.length)) return;
      if (state.sliceDoc(from, to).trim()) return void found.set(from, Math.min(to, state.doc.lineAt(from).to));
      const start = Math.max(0, from - 200);
      const word = /(\S+)\s*$/.exec(state.sliceDoc(start, from));
      if (word) found.set(start + word.index, start + word.index + word[1].length);
    },
  });
  return [...found].filter(([from, to]) => from < to).map(([from, to]) => underline.range(from, to));
}

const syntaxErrors = cm.ViewPlugin.define(
  (view) => ({
    decorations: draw(view.state),
    update({ state, startState }) {
      if (cm.syntaxTree(state) !== cm.syntaxTree(startState)) this.decorations = draw(state);
    },
  }),
  { decorations: (plugin) => plugin.decorations },
);

/** The first error is also named in words, since it may be out of sight. */
function draw(state) {
  const errors = cm.Decoration.set(errorsIn(state), true);
  const line = errors.size ? state.doc.lineAt(errors.iter().from).number : null;
  Object.assign(byId("syntax"), { hidden: !line, value: line, textContent: words.syntaxLine.replace("{line}", line) });
  return errors;
}

export const setMarkedLine = cm.StateEffect.define();
const markedLine = cm.StateField.define({
  create: () => cm.Decoration.none,
  update(marked, { effects, docChanged }) {
    const from = effects.find((effect) => effect.is(setMarkedLine))?.value;
    if (from !== undefined) return cm.Decoration.set(cm.Decoration.line({ class: "marked-line" }).range(from));
    return docChanged ? cm.Decoration.none : marked;
  },
  provide: (field) => cm.EditorView.decorations.from(field),
});

export const marks = [syntaxErrors, markedLine];
