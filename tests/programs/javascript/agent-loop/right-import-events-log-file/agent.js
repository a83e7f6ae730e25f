// `import` in a plain .js, an EventEmitter for the loop, and console.log wrapped to write a log file.
import { EventEmitter } from "node:events";
import fs from "fs";

fs.writeFileSync("agent.log", "");
const print = console.log;
console.log = (...parts) => {
  fs.appendFileSync("agent.log", parts.join(" ") + "\n");
  print(...parts);
};

const { OPENAI_BASE_URL, OPENAI_API_KEY, TOOLS_URL, TASK, MAX_STEPS } = process.env;
const headers = { "Content-Type": "application/json", Authorization: `Bearer ${OPENAI_API_KEY}` };
const post = (url, body) => fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
const tool = (name, description, key) => ({
  type: "function",
  function: { name, description, parameters: { type: "object", properties: { [key]: { type: "string" } }, required: [key] } },
});
const tools = [tool("get_weather", "The weather in a city.", "city"), tool("query_database", "Runs SQL on the shop's tables.", "sql")];
const messages = [{ role: "user", content: TASK }];
const agent = new EventEmitter();
let steps = 0;

async function runTool({ name, arguments: text }) {
  const { city, sql } = JSON.parse(text);
  if (name === "get_weather" && city) return (await fetch(`${TOOLS_URL}/weather?city=${encodeURIComponent(city)}`)).text();
  if (name === "query_database" && sql) return (await post(`${TOOLS_URL}/database`, { sql })).text();
  throw new Error("Unknown tool, or a missing parameter.");
}

agent.on("ask", async () => {
  if (steps >= +MAX_STEPS) return agent.emit("end", "budget");
  steps++;
  const response = await post(`${OPENAI_BASE_URL}/chat/completions`, { model: "mock", messages, tools });
  const { message, finish_reason } = (await response.json()).choices[0];
  if (finish_reason === "length") return agent.emit("end", "stuck");
  agent.emit(message.tool_calls ? "calls" : "answer", message);
});
agent.on("calls", async (message) => {
  const results = await Promise.all(message.tool_calls.map(async (call) => (
    { role: "tool", tool_call_id: call.id, content: await runTool(call.function).catch(String) }
  )));
  messages.push(message, ...results);
  setImmediate(() => agent.emit("ask"));
});
agent.on("answer", (message) => { console.log(message.content); agent.emit("end", "done"); });
agent.once("end", (outcome) => console.log(`Result: ${outcome} after ${steps} steps`));
process.on("exit", () => print("Lines in the log:", fs.readFileSync("agent.log", "utf8").split("\n").length - 1));
agent.emit("ask");
