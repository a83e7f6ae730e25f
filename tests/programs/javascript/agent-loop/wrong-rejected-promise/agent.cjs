// Hand-made promises. Slip: a side chain for logging has no catch, so a failed call is an unhandled rejection.
const { OPENAI_BASE_URL, OPENAI_API_KEY, TOOLS_URL, TASK, MAX_STEPS } = process.env;
const headers = { "Content-Type": "application/json", Authorization: `Bearer ${OPENAI_API_KEY}` };
const post = (url, body) => fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
const tool = (name, description, key) => ({
  type: "function",
  function: { name, description, parameters: { type: "object", properties: { [key]: { type: "string" } }, required: [key] } },
});
const tools = [tool("get_weather", "The weather in a city.", "city"), tool("query_database", "Runs SQL.", "sql")];

function runTool(call) {
  return new Promise((resolve, reject) => {
    const { city, sql } = JSON.parse(call.arguments);
    if (call.name === "get_weather" && city) resolve(fetch(`${TOOLS_URL}/weather?city=${encodeURIComponent(city)}`));
    else if (call.name === "query_database" && sql) resolve(post(`${TOOLS_URL}/database`, { sql }));
    else reject(new Error("Unknown tool, or a missing parameter."));
  }).then((response) => response.text());
}

async function run() {
  const messages = [{ role: "user", content: TASK }];
  for (let step = 1; step <= MAX_STEPS; step++) {
    const response = await post(`${OPENAI_BASE_URL}/chat/completions`, { model: "mock", messages, tools });
    const { message, finish_reason } = (await response.json()).choices[0];
    if (finish_reason === "length") return ["stuck", step];
    if (!message.tool_calls) { console.log(message.content); return ["done", step]; }
    messages.push(message);
    for (const call of message.tool_calls) {
      const result = runTool(call.function);
      result.then(() => console.log("Ran", call.function.name));
      messages.push({ role: "tool", tool_call_id: call.id, content: await result.catch(String) });
    }
  }
  return ["budget", MAX_STEPS];
}

run().then(([outcome, steps]) => console.log(`Result: ${outcome} after ${steps} steps`));
