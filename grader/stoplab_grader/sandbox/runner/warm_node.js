// Runs a JavaScript program many times in one Node process, with Node's own loader and built-ins.
//
// The program runs in the main realm, so `instanceof` works on whatever `fetch` gives it. Each run
// has a folder of its own, so no cache of modules knows its files. Afterwards, what it changed is
// put back. If anything is left that cannot be, this process ends, and the runner starts another.
// This is no barrier: the sandbox around it is.
//
// It reads orders from descriptor 3 and answers on 4, a line at a time:
//
//     "ready"  ->  a run, as JSON  ->  its exit code  ->  the order to clean up  ->  "ready"
//
// It waits for each order without an event loop, so nothing of a run happens once it has ended.
"use strict";
const fs = require("node:fs");
const http = require("node:http");
const Module = require("node:module");
const path = require("node:path");
const timers = require("node:timers");
const url = require("node:url");
const util = require("node:util");

const [ORDERS, ANSWERS] = [3, 4];
// A program may load any other built-in too, but then its process serves only one run.
const BUILT_INS = `assert assert/strict buffer console crypto dns events fs fs/promises http https module net os
  path perf_hooks process querystring readline readline/promises stream stream/consumers stream/promises
  string_decoder timers timers/promises tty url util zlib`.split(/\s+/);
const MOST_MEMORY = 128 * 2 ** 20;
const DISPATCHER = Symbol.for("undici.globalDispatcher.1");
const ENDED = new Error("The program has ended.");
// The program may replace any of these.
const { readSync, writeSync, readFileSync, readdirSync } = fs;
const { getOwnPropertyDescriptor, defineProperty, deleteProperty, ownKeys, isExtensible, apply } = Reflect;
const { is } = Object;
const getterOf = Function.prototype.call.bind(Object.prototype.__lookupGetter__);
const { env, stdout, stderr, reallyExit, uptime } = process;
const [parse, Console, now] = [JSON.parse, console.Console, performance.now.bind(performance)];

let state = "starting"; // Then "running" and "ended", in turn.
let run, clean;
const pendingTimers = new Map();

function nextOrder() {
  const buffer = Buffer.allocUnsafeSlow(65536);
  const pieces = [];
  while (pieces.at(-1)?.at(-1) !== 10) {
    const size = readSync(ORDERS, buffer);
    if (!size) reallyExit(0);
    pieces.push(Buffer.from(buffer.subarray(0, size)));
  }
  return parse(Buffer.concat(pieces));
}

function begin() {
  writeSync(ANSWERS, "ready\n");
  run = { ...nextOrder(), began: now(), printed: 0, stdin: null, hasClosedOutput: false };
  for (const name of Object.keys(env)) delete env[name];
  Object.assign(env, run.variables);
  process.chdir(run.folder);
  Object.assign(process, { argv: [process.execPath, run.path], exitCode: undefined, _exiting: false });
  Object.assign(console, new Console({ stdout, stderr, ignoreErrors: false }));
  globalThis[DISPATCHER] = new clean.Agent();
  Module.syncBuiltinESMExports();
  state = "running";
  clean.setImmediate(Module.runMain, run.path);
}

/** Reports the end of the run. The runner throws away whatever the program does after this. */
function end(code) {
  if (state !== "running") return;
  state = "ended";
  writeSync(ANSWERS, `${code & 255}\n`);
  nextOrder();
  process._exiting = false;
  restoreListeners();
  for (const [timer, cancel] of pendingTimers) cancel(timer);
  pendingTimers.clear();
  // A loop that tries `fetch` again now waits for ever, which holds nothing open.
  const dispatcher = globalThis[DISPATCHER];
  globalThis[DISPATCHER] = { dispatch: () => true };
  dispatcher.destroy(() => {});
  http.globalAgent.destroy();
  run.stdin?.destroy();
  clean.setImmediate(() => {}); // One more turn of the loop, after which it is empty again.
}

function exit(code) {
  end(code);
  throw ENDED;
}

function onEmptyLoop() {
  if (state === "running") {
    if (process.listenerCount("beforeExit") > 1) return; // Node knows best whether more follows.
    process._exiting = true;
    process.emit("exit", Number(process.exitCode ?? 0));
    end(Number(process.exitCode ?? 0));
  } else if (state === "ended") {
    try {
      if (restore() && nothingIsLeft()) return begin();
    } catch {
      // The program has broken something that cleaning up needs.
    }
    reallyExit(0);
  }
}

function onUncaught(error) {
  if (state === "running") {
    const place = error instanceof Error && /^ +at (?:async )?(?:.* \()?(.+):(\d+):(\d+)\)?$/m.exec(error.stack);
    // Only Node knows where a plain value was thrown, and where a file could not be compiled.
    const isForNode = !place || (error instanceof SyntaxError && /^node:(vm|internal\/(modules|vm))/.test(place[1]));
    if (isForNode || process.listenerCount("uncaughtException")) return;
    process.once("uncaughtException", () => {});
    try {
      writeSync(2, crashReport(error, ...place.slice(1)));
      process.exit(1);
    } catch {
      end(1);
    }
  }
  if (state === "ended") process.once("uncaughtException", () => {});
}

/** Returns what Node prints for an uncaught error. */
function crashReport(error, file, line, column) {
  let code = "";
  try {
    code = readFileSync(file.startsWith("file:") ? url.fileURLToPath(file) : file, "utf8").split(/\r?\n/)[line - 1];
  } catch {
    // The line is in Node itself.
  }
  const shown = util.inspect(error, { customInspect: false, depth: 5 });
  return `${file}:${line}\n${code}\n${"^".padStart(column)}\n\n${shown}\n\nNode.js ${process.version}\n`;
}

/** Records the properties of an object, and of those within `depth` steps of it. */
function record(objects, object, depth) {
  if (Object(object) !== object || objects.has(object) || Object.isFrozen(object)) return;
  const own = ownKeys(object).map((key) => ({ key, ...getOwnPropertyDescriptor(object, key) }));
  objects.set(object, own);
  for (const { key, value } of depth ? own : []) {
    const isMethod = typeof value === "function" && object !== globalThis && /^[a-z]/.test(String(key));
    if (typeof key === "string" && key[0] !== "_" && !isMethod) record(objects, value, depth - 1);
  }
}

/** Puts back the recorded properties. Returns false if one of them cannot be. */
function restoreProperties(object, own) {
  for (let index = 0; index < own.length; index++) {
    const was = own[index];
    const isSame = was.get ? getterOf(object, was.key) === was.get : is(object[was.key], was.value);
    if (!isSame && !defineProperty(object, was.key, was)) return false;
  }
  const keys = ownKeys(object);
  const added = keys.length > own.length ? keys.filter((key) => !own.some((was) => was.key === key)) : [];
  return added.every((key) => deleteProperty(object, key)) && isExtensible(object);
}

function restore() {
  for (const [object, own] of clean.objects) if (!restoreProperties(object, own)) return false;
  for (const file of Object.keys(Module._cache)) delete Module._cache[file];
  restoreListeners();
  return true;
}

function restoreListeners() {
  for (const [emitter, kept] of clean.listeners) {
    for (const name of emitter.eventNames()) {
      for (const listener of emitter.listeners(name)) if (!kept.has(listener)) emitter.off(name, listener);
    }
  }
}

const openFiles = () => readdirSync("/dev/fd").length;
const loadedBuiltIns = () =>
  process.moduleLoadList.filter((entry) => /^NativeModule (?!internal|_)/.test(entry)).length;

function nothingIsLeft() {
  const canPrint = !run.hasClosedOutput && !stdout.writableCorked;
  const isSmall = process.memoryUsage.rss() < MOST_MEMORY;
  return canPrint && isSmall && openFiles() <= clean.openFiles && loadedBuiltIns() === clean.loadedBuiltIns;
}

/** Makes each function call `after` with what it returns and what it was given. */
function follow(objects, name, after) {
  const followed = new Proxy(objects[0][name], {
    apply(target, self, values) {
      const result = apply(target, self, values);
      after(result, ...values);
      return result;
    },
  });
  for (const object of objects) object[name] = followed;
}

/** Ties to the run what is usually tied to the process: its end, its timers, its clock and its input. */
function adaptProcess() {
  process.reallyExit = exit;
  process.execArgv = [];
  process.on("beforeExit", onEmptyLoop).on("uncaughtExceptionMonitor", onUncaught);
  process.on("SIGURG", () => end(1)); // The runner asks for this at a limit.
  for (const kind of ["Timeout", "Interval", "Immediate"]) {
    const cancel = timers[`clear${kind}`];
    follow([globalThis, timers], `set${kind}`, (timer) => {
      if (state === "ended") cancel(timer);
      else pendingTimers.set(timer, cancel);
    });
  }
  // Node's own timers, such as that of `AbortSignal.timeout`, can be seen only here.
  follow([Object.getPrototypeOf(setTimeout(() => {}))], "unref", (timer) => pendingTimers.set(timer, timers.clearTimeout));
  // A loop that only prints never lets that signal in.
  for (const stream of [stdout, stderr]) {
    follow([stream], "write", (_result, text) => {
      if (state !== "starting" && (run.printed += text.length) > run.outputBytes) exit(1);
    });
    follow([stream], "end", () => (run.hasClosedOutput = true));
  }
  performance.now = () => now() - (run?.began ?? 0);
  process.uptime = () => uptime() - run.began / 1000;
  const input = { fd: 0, autoClose: false, fs: { read: fs.read, close: (_descriptor, done) => done() } };
  defineProperty(process, "stdin", { get: () => run && (run.stdin ??= fs.createReadStream(null, input)) });
}

/** Loads and compiles what most runs need, by making requests to a server of our own. */
async function warmUp() {
  const server = http.createServer((_request, response) => response.end("{}"));
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const address = `http://127.0.0.1:${server.address().port}`;
  await (await fetch(address, { method: "POST", body: "{}", signal: AbortSignal.timeout(60_000) })).json();
  await globalThis[DISPATCHER].destroy();
  server.closeAllConnections();
  await new Promise((closed) => server.close(closed));
  await import("node:fs");
  for (const name of ownKeys(globalThis)) if (!String(name).endsWith("Storage")) globalThis[name];
}

async function main() {
  fs.rmSync(path.dirname(__filename), { recursive: true });
  const { setImmediate } = timers;
  adaptProcess();
  const builtIns = BUILT_INS.map((name) => require(`node:${name}`));
  await warmUp();
  await new Promise((emptied) => process.once("beforeExit", emptied));
  const objects = new Map();
  for (const skipped of [process.moduleLoadList, env]) objects.set(skipped, null);
  for (const stream of [stdout, stderr]) record(objects, stream, 0);
  for (const object of [...builtIns, performance, globalThis]) record(objects, object, 2);
  const listenersOf = (emitter) => new Set(emitter.eventNames().flatMap((name) => emitter.listeners(name)));
  clean = {
    Agent: globalThis[DISPATCHER].constructor,
    setImmediate,
    objects: [...objects].filter(([, own]) => own),
    listeners: [process, stdout, stderr].map((emitter) => [emitter, listenersOf(emitter)]),
    openFiles: openFiles(),
    loadedBuiltIns: loadedBuiltIns(),
  };
  begin();
}

main();
