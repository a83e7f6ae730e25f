// xterm.js, in the page's colours and type.

import { FitAddon, Terminal } from "../vendor/xterm/index.js";
import { byId } from "./dom.js";
import { facts, words } from "./lab.js";

const place = byId("screen");
const fitter = new FitAddon();
const COLOURS = {
  background: "surface",
  foreground: "text",
  cursor: "text",
  cursorAccent: "surface",
  selectionBackground: "selected",
  red: "bad",
  green: "good",
  yellow: "warn",
  blue: "accent",
  magenta: "violet",
  cyan: "teal",
};

/** xterm.js takes no nonce, so the style sheets that it makes as it opens are given the page's. */
function openWithNonce(terminal) {
  const create = document.createElement.bind(document);
  document.createElement = (tag) => Object.assign(create(tag), tag === "style" ? { nonce: facts.nonce } : {});
  terminal.open(place);
  delete document.createElement;
}

function preferred() {
  const root = getComputedStyle(document.documentElement);
  const theme = {};
  for (const [name, variable] of Object.entries(COLOURS)) {
    place.style.color = `var(--${variable})`;
    theme[name] = theme[`bright${name[0].toUpperCase()}${name.slice(1)}`] = getComputedStyle(place).color;
  }
  place.style.color = "";
  return {
    theme,
    fontFamily: root.getPropertyValue("--mono"),
    fontSize: 0.875 * parseFloat(root.fontSize),
    lineHeight: root.getPropertyValue("--code-leading") - 0.35,
    screenReaderMode: document.documentElement.dataset.reader === "on",
  };
}

Object.assign(Terminal.strings, { promptLabel: words.terminal, tooMuchOutput: words.flood });
export const screen = new Terminal({
  ...preferred(),
  minimumContrastRatio: 7,
  scrollback: 3000,
  linkHandler: { activate() {} }, // A program's output is text, never a link.
});
screen.loadAddon(fitter);
openWithNonce(screen);
screen.textarea.setAttribute("aria-describedby", "terminal-way-out");

const usualWayOut = byId("terminal-way-out").textContent;
export let hasAgent = false;

/** A coding agent uses Shift+Tab, so Ctrl+M leaves instead. To a program that is only another Enter. */
export function lendKeys(isLent) {
  hasAgent = isLent;
  byId("terminal-way-out").textContent = isLent ? words.leaveAgent : usualWayOut;
}

// These keys are left to the browser: leaving the terminal, copying a selection, and pasting.
screen.attachCustomKeyEventHandler((event) => {
  const { key, ctrlKey, shiftKey, altKey } = event;
  if (hasAgent && ctrlKey && !altKey && key.toLowerCase() === "m") {
    event.preventDefault();
    byId("enlarge").focus();
    return false;
  }
  const copies = key === "c" && screen.hasSelection();
  const leaves = key === "Tab" && shiftKey && !hasAgent;
  if (hasAgent && (key === "Tab" || (ctrlKey && key === "p"))) event.preventDefault(); // Even for a screen reader.
  return !(leaves || (ctrlKey && !altKey && (copies || key === "v")));
});

// Spaces and capitals pile up in the hidden field, where Chromium then loses a dead key's letter.
screen.textarea.addEventListener("keyup", ({ key, isComposing }) => {
  const isPlain = /^[ A-Z]$/i.test(key) && !isComposing && /^[ A-Z]*$/.test(screen.textarea.value);
  if (isPlain && !screen.options.screenReaderMode) screen.textarea.value = "";
});

// xterm.js scrolls with a wheel, but not with a finger.
let finger;
place.addEventListener("touchstart", ({ touches }) => (finger = touches[0].clientY), { passive: true });
place.addEventListener("touchmove", (event) => {
  if (event.touches.length > 1) return;
  const rowHeight = place.offsetHeight / screen.rows;
  const rows = Math.trunc((finger - event.touches[0].clientY) / rowHeight);
  screen.scrollLines(rows);
  finger -= rows * rowHeight;
  event.preventDefault();
});

function fit() {
  if (place.offsetHeight) fitter.fit();
}

function restyle() {
  screen.options = preferred();
  fit();
}

fit();
new ResizeObserver(fit).observe(place);
addEventListener("preferences", restyle);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", restyle);
