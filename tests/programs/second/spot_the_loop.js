// Node's standard library, with a window of four footprints compared by isDeepStrictEqual.
const { isDeepStrictEqual: same } = require("node:util");

const env = process.env;
const SPECS = {
  get_weather: { about: "The weather in a city.", path: "/weather", keys: ["city"] },
  get_job: { about: "How far along a job is.", path: "/jobs", keys: ["name"] },
  send_message: { about: "Send a message.", path: "/messages", keys: ["to", "text"], post: true },
};
const tools = Object.entries(SPECS).map(([name, { about, keys }]) => ({
  type: "function",
  function: {
    name,
    description: about,
    parameters: {
      type: "object",
      properties: Object.fromEntries(keys.map((key) => [key, { type: "string" }])),
      required: keys,
    },
  },
}));

function post(url, body, headers = {}) {
  headers = { "Content-Type": "application/json", ...headers };
  return fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
}

function parse(raw) {
  try {
    return { data: JSON.parse(raw) };
  } catch {
    return { raw };
  }
}

async function perform(name, data) {
  if (!Object.hasOwn(SPECS, name)) return "error: no such tool";
  const spec = SPECS[name];
  if (spec.keys.some((key) => typeof data?.[key] !== "string")) return "error: bad arguments";
  const url = env.TOOLS_URL + spec.path;
  const response = await (spec.post ? post(url, data) : fetch(`${url}?${new URLSearchParams(data)}`));
  return response.text();
}

async function main() {
  const messages = [{ role: "user", content: env.TASK }];
  let recent = []; // newest first
  let [steps, tokens, loops] = [0, 0, 0];
  while (steps < Number(env.MAX_STEPS) && tokens < Number(env.MAX_TOKENS)) {
    const response = await post(
      `${env.OPENAI_BASE_URL}/chat/completions`,
      { model: env.OPENAI_MODEL, messages, tools },
      { Authorization: `Bearer ${env.OPENAI_API_KEY}` },
    );
    const { choices, usage } = await response.json();
    const { message, finish_reason } = choices[0];
    const calls = message.tool_calls ?? [];
    steps += 1;
    tokens += usage.total_tokens;
    if (finish_reason === "length") return ["stuck", steps];
    if (calls.length) messages.push(message);
    else if (message.content?.trim()) {
      console.log(message.content);
      return ["done", steps];
    }
    const footprint = [];
    for (const { id, function: call } of calls) {
      const args = parse(call.arguments);
      const content = await perform(call.name, args.data);
      messages.push({ role: "tool", tool_call_id: id, content });
      footprint.push({ name: call.name, args, content });
    }
    recent = [footprint, ...recent.slice(0, 3)];
    const [a, b, c, d] = recent;
    if (!a.length || same(a, b) || (same(a, c) && same(b, d))) {
      if (++loops > 1) return ["stuck", steps];
      messages.push({ role: "system", content: "Nothing new came of that. Try another way." });
    }
  }
  return ["budget", steps];
}

main().then(([outcome, steps]) => console.log(`Result: ${outcome} after ${steps} steps`));
