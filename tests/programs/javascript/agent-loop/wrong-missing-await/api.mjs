const { OPENAI_BASE_URL, OPENAI_API_KEY, TOOLS_URL } = process.env;
const headers = { "Content-Type": "application/json", Authorization: `Bearer ${OPENAI_API_KEY}` };
const post = (url, body) => fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
const tools = [["get_weather", "The weather in a city.", "city"], ["query_database", "Runs SQL.", "sql"]].map(([name, description, key]) => ({
  type: "function",
  function: { name, description, parameters: { type: "object", properties: { [key]: { type: "string" } }, required: [key] } },
}));

export let steps = 0;

export async function ask(messages) {
  steps++;
  const response = await post(`${OPENAI_BASE_URL}/chat/completions`, { model: "mock", messages, tools });
  return (await response.json()).choices[0];
}

export async function runTool(name, args) {
  if (name === "get_weather" && args?.city) return (await fetch(`${TOOLS_URL}/weather?city=${encodeURIComponent(args.city)}`)).text();
  if (name === "query_database" && args?.sql) return (await post(`${TOOLS_URL}/database`, { sql: args.sql })).text();
  throw new Error(`Cannot run ${name} with those arguments.`);
}
