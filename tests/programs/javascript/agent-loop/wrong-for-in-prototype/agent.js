// Array.prototype extended, and process.exitCode. Slip: for...in over parallel calls also visits the added method.
const { OPENAI_BASE_URL, OPENAI_API_KEY, TOOLS_URL, TASK, MAX_STEPS } = process.env;
const headers = { "Content-Type": "application/json", Authorization: "Bearer " + OPENAI_API_KEY };
const post = (url, body) => fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
const tool = (name, description, key) => ({
  type: "function",
  function: { name, description, parameters: { type: "object", properties: { [key]: { type: "string" } }, required: [key] } },
});
const tools = [tool("get_weather", "The weather in a city.", "city"), tool("query_database", "Runs SQL.", "sql")];
const messages = [{ role: "user", content: TASK }];

Array.prototype.first = function () { return this[0]; };

async function answer(call) {
  let name = call.function.name, content = "error: a bad call", args;
  try { args = JSON.parse(call.function.arguments); } catch {}
  if (name == "get_weather" && args?.city) content = await (await fetch(TOOLS_URL + "/weather?city=" + encodeURIComponent(args.city))).text();
  if (name == "query_database" && args?.sql) content = await (await post(TOOLS_URL + "/database", { sql: args.sql })).text();
  messages.push({ role: "tool", tool_call_id: call.id, content });
}

async function run(steps) {
  if (steps >= MAX_STEPS) return "budget after " + steps;
  const response = await post(OPENAI_BASE_URL + "/chat/completions", { model: "mock", messages, tools });
  const choice = (await response.json()).choices.first(), calls = choice.message.tool_calls;
  if (choice.finish_reason == "length") return "stuck after " + (steps + 1);
  if (!calls) { console.log(choice.message.content); return "done after " + (steps + 1); }
  messages.push(choice.message);
  if (calls.length == 1) await answer(calls.first());
  else for (const i in calls) await answer(calls[i]);
  return run(steps + 1);
}

run(0).then((text) => console.log("Result: " + text + " steps")).catch((error) => {
  console.error("The agent failed:", error.message);
  process.exitCode = 1;
});
