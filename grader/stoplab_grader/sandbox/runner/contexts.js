// Runs a JavaScript program many times in one warm Node, each time in a fresh `vm` context.
//
// A context has the language itself and the little of Node that `furnish` gives it, all made inside
// it, so no run sees another's objects or touches a file. On anything else this process gives up,
// and plain `node` takes over. It is no barrier: the sandbox around it is.
//
// Each line of standard input is a run. Its end is a line on descriptor 3, with its exit code.
"use strict";
const fs = require("node:fs");
const http = require("node:http");
const util = require("node:util");
const vm = require("node:vm");

const giveUp = () => process.reallyExit(2);

// Runs inside the context, from its text. Only plain values and functions come from `outside`.
function furnish(outside, variables, missing) {
  "use strict";
  const { giveUp } = outside;
  const only = (known) =>
    new Proxy(known, {
      get: (_, name) => (name in known || name === "then" ? known[name] : giveUp()),
      has: (_, name) => name in known || giveUp(),
      set: giveUp,
      ownKeys: giveUp,
    });
  const printTo = (stream) => (...values) => outside.print(stream, values);
  const limits = new WeakMap();

  function responseOf(status, statusText, headerList, body) {
    const headers = new Map(JSON.parse(headerList));
    let used = false;
    const text = async () => (used ? giveUp() : ((used = true), body));
    return only({
      ok: status >= 200 && status < 300,
      status,
      statusText,
      headers: only({ get: (name) => headers.get(name.toLowerCase()) ?? null }),
      text,
      json: async () => JSON.parse(await text()),
    });
  }

  function fetch(url, { method = "GET", headers = {}, body, signal, ...others } = {}) {
    const isPlain =
      typeof url === "string" &&
      headers?.constructor === Object &&
      Object.values(headers).every((value) => typeof value === "string") &&
      (body === undefined || (typeof body === "string" && method !== "GET")) &&
      ["GET", "POST", "PUT", "PATCH", "DELETE"].includes(method) &&
      (signal === undefined || limits.has(signal)) &&
      Object.keys(others).length === 0;
    if (!isPlain) giveUp();
    return new Promise((resolve) =>
      outside.request(url, method, headers, body, (...parts) => resolve(responseOf(...parts))),
    );
  }

  function timeout(milliseconds) {
    const signal = only({});
    limits.set(signal, outside.giveUpAfter(milliseconds));
    return signal;
  }

  function URLSearchParams(fields) {
    if (!new.target || fields?.constructor !== Object) giveUp();
    const query = outside.query(Object.entries(fields).map(([name, value]) => [name, `${value}`]));
    return only({ toString: () => query, [Symbol.toPrimitive]: () => query });
  }

  const timers = new WeakMap();
  function setTimeout(callback, milliseconds, ...values) {
    if (typeof callback !== "function") giveUp();
    const timer = only({});
    timers.set(timer, outside.after(milliseconds, () => callback(...values)));
    return timer;
  }

  function exit(code = 0) {
    outside.exit(code === 0 ? 0 : 1);
    throw new Error("The program has ended.");
  }

  for (const name of missing) Object.defineProperty(globalThis, name, { get: giveUp, set: giveUp });
  const [log, error] = [printTo(1), printTo(2)];
  Object.assign(globalThis, {
    console: only({ log, info: log, debug: log, error, warn: error }),
    process: only({ env: new Proxy(JSON.parse(variables), { set: giveUp }), exit }),
    AbortSignal: only({ timeout }),
    URLSearchParams,
    fetch,
    setTimeout,
    clearTimeout: (timer) => void timers.get(timer)?.(),
  });
}

const FURNISH = new vm.Script(`(${furnish})`);
const PRESENT = new Set([
  ...vm.runInNewContext("Object.getOwnPropertyNames(globalThis)"),
  ...["process", "AbortSignal", "URLSearchParams", "fetch", "setTimeout", "clearTimeout"],
]);
const MISSING = [
  ...new Set([
    ...Object.getOwnPropertyNames(globalThis),
    ...["require", "module", "exports", "__filename", "__dirname"],
  ]),
].filter((name) => !PRESENT.has(name));

// One run. It ends as Node does: when nothing is left to wait for, or on an uncaught error.
class Run {
  waits = new Set();
  alarms = [];
  ended = false;

  start({ source, path, variables }) {
    if (/\bimport\s*\(/.test(source)) giveUp();
    const context = vm.createContext(Object.create(null));
    const outside = { giveUp };
    for (const name of ["print", "query", "request", "after", "giveUpAfter", "exit"]) {
      outside[name] = (...values) => {
        try {
          return this.ended ? undefined : this[name](...values);
        } catch {
          giveUp();
        }
      };
    }
    FURNISH.runInContext(context)(outside, JSON.stringify(variables), MISSING);
    let program;
    try {
      program = vm.compileFunction(source, [], { parsingContext: context, filename: path });
    } catch {
      giveUp(); // An ES module, or a syntax error that Node must explain.
    }
    this.resume(program);
  }

  resume(callback) {
    if (this.ended) return;
    setImmediate(() => this.waits.size || this.exit(0));
    callback();
  }

  print(stream, values) {
    // What `furnish` stands in for would not look as it does in Node, and nor would a stack.
    const text = util.formatWithOptions({ showProxy: true }, ...values);
    if (/Proxy \[|\n +at /.test(text)) giveUp();
    fs.writeFileSync(stream, `${text}\n`);
  }

  query(pairs) {
    return String(new URLSearchParams(pairs));
  }

  request(url, method, headers, body, answered) {
    if (new URL(url).username) giveUp();
    const request = http.request(url, { method, headers, agent: false }, (response) => {
      const { statusCode: status, statusMessage, headers } = response;
      if (status >= 300 && status < 400) giveUp();
      const pieces = [];
      response.on("data", (piece) => pieces.push(piece)).on("error", failed);
      response.on("end", () => {
        this.waits.delete(cancel);
        const headerList = JSON.stringify(Object.entries(headers));
        const text = Buffer.concat(pieces).toString();
        this.resume(() => answered(status, statusMessage, headerList, text));
      });
    });
    const cancel = () => request.destroy();
    const failed = () => this.ended || giveUp();
    this.waits.add(cancel);
    request.on("error", failed).end(body);
  }

  after(milliseconds, callback) {
    const cancel = () => {
      clearTimeout(timer);
      this.waits.delete(cancel);
    };
    const timer = setTimeout(() => (cancel(), this.resume(callback)), milliseconds);
    this.waits.add(cancel);
    return cancel;
  }

  giveUpAfter(milliseconds) {
    // A short one races the loading of the real `fetch`, which a context does not have to wait for.
    if (!Number.isInteger(milliseconds) || milliseconds < 1000) giveUp();
    this.alarms.push(setTimeout(giveUp, milliseconds));
  }

  exit(code) {
    if (this.ended) return;
    this.ended = true;
    this.alarms.forEach(clearTimeout);
    this.waits.forEach((cancel) => cancel());
    setImmediate(() => fs.writeSync(3, `${code}\n`));
  }
}

let run;
let inbox = "";
process.on("uncaughtException", () => (run ? run.exit(1) : giveUp()));
process.stdin.setEncoding("utf8").on("data", (text) => {
  inbox += text;
  if (!inbox.endsWith("\n")) return;
  const order = JSON.parse(inbox);
  inbox = "";
  run = new Run();
  run.start(order);
});
