// CommonJS with AbortSignal.timeout and node:timers/promises. Slip: the wait between tries has no await.
const timers = require("node:timers/promises");

const env = process.env;
const headers = { "Content-Type": "application/json", Authorization: "Bearer " + env.OPENAI_API_KEY };
const text = { type: "string" };
const tools = [
  { name: "read_tickets", description: "Reads all tickets.", parameters: { type: "object", properties: {} } },
  { name: "send_message", description: "Sends a message.", parameters: { type: "object", properties: { to: text, text }, required: ["to", "text"] } },
].map((entry) => ({ type: "function", function: entry }));

async function request(path, body, tries = 1) {
  let data, again = true, wait = env.FIRST_WAIT * 2 ** (tries - 1);
  try {
    const signal = AbortSignal.timeout(Math.round(env.TIMEOUT * 1000));
    const response = await fetch(env.TOOLS_URL + path, { method: body ? "POST" : "GET", headers, body, signal });
    data = await response.json();
    again = response.status >= 500 || response.status === 429;
    wait = Math.max(wait, response.headers.get("retry-after"));
  } catch (error) {
    if (!(error instanceof DOMException || error instanceof TypeError)) throw error;
    data = { error: "No answer came." };
  }
  if (!again || body || tries >= env.MAX_TRIES) return data;
  timers.setTimeout(wait * 1000);
  return request(path, body, tries + 1);
}

async function readTickets(query = "", tickets = []) {
  const page = await request("/tickets" + query);
  if (page.error) return page;
  tickets.push(...page.tickets);
  return page.next === null ? { tickets } : readTickets("?cursor=" + page.next, tickets);
}

function sendMessage({ to, text }) {
  if (!to || !env.ALLOWED.split(",").includes(to)) return { error: "That address is not allowed." };
  return request("/messages", JSON.stringify({ to, text }));
}

async function run() {
  const messages = [{ role: "user", content: env.TASK }];
  let failures = 0;
  for (let step = 1; step <= env.MAX_STEPS; step++) {
    const body = JSON.stringify({ model: "mock", messages, tools });
    const response = await fetch(env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", headers, body });
    const { message, finish_reason } = (await response.json()).choices[0];
    if (finish_reason === "length") return ["stuck", step];
    if (!message.tool_calls?.length) { console.log(message.content); return ["done", step]; }
    messages.push(message);
    for (const { id, function: call } of message.tool_calls) {
      const result = await (call.name === "read_tickets" ? readTickets() : sendMessage(JSON.parse(call.arguments)));
      failures = result.error ? failures + 1 : 0;
      messages.push({ role: "tool", tool_call_id: id, content: JSON.stringify(result) });
    }
    if (failures >= env.MAX_FAILURES) return ["stuck", step];
  }
  return ["budget", env.MAX_STEPS];
}

run().then(([outcome, steps]) => console.log(`Result: ${outcome} after ${steps} steps`));
