// An ES module by package.json, with an AbortController on a timer and node:timers/promises.
import { setTimeout as sleep } from "node:timers/promises";

const env = process.env;
const headers = { "Content-Type": "application/json", Authorization: `Bearer ${env.OPENAI_API_KEY}` };
const text = { type: "string" };
const tools = [
  { name: "read_tickets", description: "Reads all tickets.", parameters: { type: "object", properties: {} } },
  { name: "send_message", description: "Sends a message.", parameters: { type: "object", properties: { to: text, text }, required: ["to", "text"] } },
].map((entry) => ({ type: "function", function: entry }));

async function once(path, body) {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), env.TIMEOUT * 1000);
  try {
    const response = await fetch(env.TOOLS_URL + path, { method: body ? "POST" : "GET", headers, body, signal: controller.signal });
    return { status: response.status, after: Number(response.headers.get("Retry-After")), data: await response.json() };
  } catch (error) {
    return { status: 0, after: 0, data: { error: error.name === "AbortError" ? "Too slow." : "No answer came." } };
  } finally {
    clearTimeout(timer);
  }
}

async function get(path) {
  for (let tries = 1; ; tries++) {
    const { status, after, data } = await once(path);
    if (tries >= env.MAX_TRIES || (status > 0 && status < 500 && status !== 429)) return data;
    await sleep(Math.max(after, env.FIRST_WAIT * 2 ** (tries - 1)) * 1000 + 2);
  }
}

const handlers = {
  async read_tickets() {
    const tickets = [];
    let page;
    do {
      page = await get(page ? `/tickets?cursor=${page.next}` : "/tickets");
      if (page.error) return page;
      tickets.push(...page.tickets);
    } while (page.next !== null);
    return { tickets };
  },
  async send_message({ to, text }) {
    if (!to || !env.ALLOWED.split(",").includes(to)) return { error: "That address is not allowed." };
    return (await once("/messages", JSON.stringify({ to, text }))).data;
  },
};

const messages = [{ role: "user", content: env.TASK }];
let outcome = "budget", steps = 0, failures = 0;
while (steps < env.MAX_STEPS) {
  steps++;
  const body = JSON.stringify({ model: "mock", messages, tools });
  const response = await fetch(`${env.OPENAI_BASE_URL}/chat/completions`, { method: "POST", headers, body });
  const { message, finish_reason } = (await response.json()).choices[0];
  if (finish_reason === "length") { outcome = "stuck"; break; }
  if (!message.tool_calls?.length) { console.log(message.content); outcome = "done"; break; }
  messages.push(message);
  for (const call of message.tool_calls) {
    const result = await handlers[call.function.name](JSON.parse(call.function.arguments));
    failures = result.error ? failures + 1 : 0;
    messages.push({ role: "tool", tool_call_id: call.id, content: JSON.stringify(result) });
  }
  if (failures >= env.MAX_FAILURES) { outcome = "stuck"; break; }
}
console.log(`Result: ${outcome} after ${steps} steps`);
