// The connection to the learner's shell, and what Run and Stop do with it.

import { announce, byId, tell } from "./dom.js";
import { facts, language, words } from "./lab.js";
import { lendRows } from "./panes.js";
import { person } from "./person.js";
import { hasAgent, lendKeys, screen } from "./screen.js";

const PROMPT_MARK = 7770; // Each prompt holds this mark, with the shell's jobs, language and folder.
const AGENT_MARK = 7771; // `lab code` writes this one. Its agent has the terminal until the next prompt.
const CLEAR_LINE = "\x05\x15";
const SILENCE_MS = 40_000;
const PATIENCE_MS = 2000;
const MAX_PASTED = 512 * 1024;
const PIECES = /[^]{1,8000}/gu; // The lab takes no long message.
const folder = `${facts.project}/${facts.module}`;
const quoted = (text) => (/^[\w/.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

const isFullScreen = () => screen.buffer.active.type === "alternate";

let socket, watchdog, forcing;
let prompt = null; // While the shell waits for a command: its jobs, language and folder.
let state = "connecting"; // Then "replaying", "open" and perhaps "closed".
let isPlaced = false;
let waiting = null; // A command to send as soon as the shell is ready.
let isBusy = false; // Whether something that the learner started is running.
let wasRun = false;
let isStopping = false;
let commandLine; // Marks where the last command that we typed begins.
let pause = 500;

function send(message) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

function notice(text, { offersRestart = false } = {}) {
  byId("line").hidden = !text;
  byId("line").firstElementChild.textContent = text;
  byId("line").lastElementChild.hidden = !offersRestart;
}

function noteAgent(isOpen) {
  if (isOpen === hasAgent) return;
  lendKeys(isOpen);
  lendRows(isOpen);
  if (isOpen && state === "open") announce(words.leaveAgent);
}

function hangUp() {
  clearTimeout(watchdog);
  if (socket) socket.onmessage = socket.onclose = null;
  socket?.close();
  prompt = null;
}

function connect({ restart = false } = {}) {
  hangUp();
  state = "connecting";
  notice(words.connecting);
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/terminal?lang=${language}&as=${person}`);
  socket.binaryType = "arraybuffer";
  socket.onopen = () => send({ size: [screen.rows, screen.cols], restart });
  socket.onmessage = ({ data }) => {
    clearTimeout(watchdog);
    watchdog = setTimeout(connect, SILENCE_MS);
    if (typeof data === "string") close(JSON.parse(data).error ?? words.ended);
    else if (state === "connecting") replay(new Uint8Array(data));
    else screen.write(new Uint8Array(data));
  };
  socket.onclose = () => {
    hangUp();
    state = "connecting";
    notice(words.connecting);
    watchdog = setTimeout(connect, (pause = Math.min(2 * pause, 10_000)));
  };
}

/** Replays missed output and sends no keys, or the screen would answer programs' old queries. */
function replay(missed) {
  [state, pause] = ["replaying", 500];
  notice("");
  screen.reset();
  isBusy = false;
  screen.write(missed, () => {
    if (state !== "replaying") return;
    state = "open";
    send({ size: [screen.rows, screen.cols] });
    if (prompt) ready();
    else if (missed.length && waiting) run(waiting);
  });
}

function close(reason) {
  hangUp();
  [state, isPlaced, waiting] = ["closed", false, null];
  noteAgent(false);
  notice(reason, { offersRestart: true });
}

/** Returns the commands that take the shell to this module's folder, and to this page's language. */
function placing() {
  const commands = prompt.language === language ? [] : [`export LAB_LANG=${language}`];
  if (!`${prompt.folder}/`.startsWith(`${folder}/`)) {
    commands.push(`cd ${prompt.folder === facts.project ? quoted(facts.module) : quoted(folder)}`);
  }
  return commands;
}

function type(commands) {
  if (!commands.length) return;
  send({ keys: `${CLEAR_LINE}${commands.join(" && ")}\r` });
  prompt = null;
}

function ready() {
  clearTimeout(forcing);
  if (isStopping && prompt.jobs) endPrograms();
  isStopping = false;
  byId("stop").lastElementChild.textContent = words.stop;
  if (waiting) return run(waiting);
  if (!isPlaced) type(placing());
  if (wasRun) announce(words.finished);
  [isPlaced, wasRun] = [true, false];
}

export function run(command) {
  waiting = null;
  screen.scrollToBottom();
  if (state === "open" && prompt) {
    commandLine = screen.registerMarker();
    type([...placing(), command]);
    [isPlaced, isBusy, wasRun] = [true, true, true];
  } else if (state === "open" && isBusy) {
    tell(isFullScreen() && !hasAgent ? words.fullScreen : words.busy);
  } else {
    waiting = command;
    if (state === "closed") connect();
  }
}

/** Sends Ctrl+C, then ends whatever is left. If the shell itself is stuck, the next call starts a new one. */
export function stop() {
  const label = byId("stop").lastElementChild;
  const offerForce = () => announce((label.textContent = words.force));
  [waiting, wasRun] = [null, false];
  clearTimeout(forcing);
  screen.scrollToBottom();
  if (label.textContent === words.force) {
    isPlaced = false;
    connect({ restart: true });
  } else if (isFullScreen() && !hasAgent) {
    tell(words.fullScreen); // An editor there may hold text that is not saved.
    offerForce();
  } else {
    isStopping = true;
    send({ keys: "\x03" });
    forcing = setTimeout(() => {
      endPrograms();
      forcing = setTimeout(offerForce, PATIENCE_MS);
    }, PATIENCE_MS);
  }
}

/** The Ctrl+C afterwards has the shell say what has ended. */
function endPrograms() {
  isStopping = false;
  send({ stop: true, keys: "\x03" });
}

screen.parser.registerOscHandler(PROMPT_MARK, (text) => {
  const [jobs, spoken, ...path] = text.split(";");
  const [hasEnded, hadAgent] = [isBusy, hasAgent];
  noteAgent(false);
  [prompt, isBusy] = [{ jobs: Number(jobs), language: spoken, folder: path.join(";") }, false];
  if (state === "open") {
    const detail = { hasScrolled: hadAgent || commandLine?.line < screen.buffer.active.baseY };
    if (hasEnded) byId("screen").dispatchEvent(new CustomEvent("prompt", { detail }));
    ready();
  }
  return true;
});
screen.parser.registerOscHandler(AGENT_MARK, () => {
  [prompt, isBusy] = [null, true];
  noteAgent(true);
  return true;
});
screen.onLineFeed(() => {
  isBusy ||= Boolean(prompt) || state === "replaying";
  prompt = null;
});
screen.onData((keys) => {
  if (state !== "open") return;
  isPlaced = true; // Otherwise a late prompt would make us type over the learner.
  if (keys.length > MAX_PASTED) tell(words.longPaste);
  else for (const piece of keys.match(PIECES) ?? []) send({ keys: piece });
});
screen.onResize(({ rows, cols }) => state === "open" && send({ size: [rows, cols] }));
byId("line").lastElementChild.addEventListener("click", () => {
  screen.reset(); // An old prompt would invite typing that nothing receives yet.
  connect();
  screen.focus();
});
// No page can take Ctrl+W from the browser, and in a terminal it is a key like any other.
addEventListener("beforeunload", (event) => {
  const isInUse = document.activeElement === screen.textarea || isFullScreen();
  if (state === "open" && isInUse) event.preventDefault();
});
addEventListener("someone-else", () => {
  close("");
  screen.reset();
});

connect();
