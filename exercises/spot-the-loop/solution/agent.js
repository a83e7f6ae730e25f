// An agent that works with tools, and notices when it is going round in circles.
const { isDeepStrictEqual } = require("node:util");

const TASK = process.env.TASK ?? 'How far along is the job "export"?';
const MAX_STEPS = Number(process.env.MAX_STEPS ?? "10");
const MAX_TOKENS = Number(process.env.MAX_TOKENS ?? "5000");
const NUDGE = "You are making no progress. Try something else, or answer with what you know.";

// Describes one tool to the model. Every parameter is required.
function tool(name, description, parameters) {
  const properties = {};
  for (const key in parameters) properties[key] = { type: parameters[key] };
  const schema = { type: "object", properties, required: Object.keys(parameters) };
  return { type: "function", function: { name, description, parameters: schema } };
}

const TOOLS = [
  tool("get_weather", "The weather in a city.", { city: "string" }),
  tool("get_job", "How far along a slow job is.", { name: "string" }),
  tool("send_message", "Sends a message to a person.", { to: "string", text: "string" }),
];

// Sends the conversation to the model and returns its whole response.
async function ask(messages) {
  const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      "Authorization": "Bearer " + process.env.OPENAI_API_KEY,
    },
    body: JSON.stringify({ model: process.env.OPENAI_MODEL, messages, tools: TOOLS }),
    signal: AbortSignal.timeout(60000),
  });
  if (!response.ok) throw new Error(`HTTP ${response.status}: ${await response.text()}`);
  return await response.json();
}

// Calls the tools' service: GET, or POST when there is a body. A failure comes back as an error.
async function fetchJson(path, body) {
  const response = await fetch(process.env.TOOLS_URL + path, {
    method: body === undefined ? "GET" : "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(60000),
  });
  return await response.json();
}

async function getWeather({ city }) {
  return await fetchJson("/weather?" + new URLSearchParams({ city }));
}

async function getJob({ name }) {
  return await fetchJson("/jobs?" + new URLSearchParams({ name }));
}

async function sendMessage({ to, text }) {
  return await fetchJson("/messages", { to, text });
}

const HANDLERS = { get_weather: getWeather, get_job: getJob, send_message: sendMessage };

// Runs one tool call of the model. Whatever goes wrong comes back as an error for the model.
async function runTool(call) {
  const name = call.function.name;
  if (!Object.hasOwn(HANDLERS, name)) return { error: `There is no tool called ${name}.` };
  let args;
  try {
    args = JSON.parse(call.function.arguments);
  } catch (error) {
    return { error: `Bad arguments: ${error.message}` };
  }
  const schema = TOOLS.find((entry) => entry.function.name === name).function.parameters;
  for (const key of schema.required) {
    if (args?.[key] === undefined) return { error: `Send an object with the parameter ${key}.` };
  }
  return await HANDLERS[name](args);
}

// What a footprint keeps of one tool call. `content` is the result that the call got.
function describe(call, content) {
  // STEP nudge
  const name = call.function.name;
  const args = call.function.arguments;
  // STEP progress
  try {
    return [name, JSON.parse(args), content];
  } catch {
    return [name, args, content];
  }
  // BEFORE return [name, args];
  // END
  // BEFORE // Lesson steps 2 and 4: return what makes two calls the same.
  // BEFORE return null;
  // END
}

// Gets the footprint of each step so far, oldest first. Says whether they end in a loop.
function inALoop(footprints) {
  // STEP nudge
  const repeat = isDeepStrictEqual(footprints.at(-1), footprints.at(-2));
  // STEP cycle
  const cycle = isDeepStrictEqual(footprints.slice(-2), footprints.slice(-4, -2));
  // STEP empty
  const empty = footprints.at(-1).length === 0;
  return repeat || cycle || empty;
  // BEFORE return repeat || cycle;
  // END
  // BEFORE return repeat;
  // END
  // BEFORE // Lesson steps 2, 5 and 6: look at the last footprints.
  // BEFORE return false;
  // END
}

// The agent loop. Returns the outcome and the number of steps.
async function run() {
  const messages = [{ role: "user", content: TASK }];
  // STEP nudge
  const footprints = [];
  // BEFORE // Lesson steps 2, 3 and 7: what the agent remembers for the whole run starts here.
  // END
  // STEP stop
  let nudged = false;
  // END
  // STEP tokens
  let tokens = 0;
  // END
  for (let step = 1; step <= MAX_STEPS; step++) {
    // STEP tokens
    const response = await ask(messages);
    tokens += response.usage.total_tokens;
    const choice = response.choices[0];
    // BEFORE const choice = (await ask(messages)).choices[0];
    // END
    if (choice.finish_reason === "length") return ["stuck", step];
    const message = choice.message;
    messages.push(message);
    const calls = message.tool_calls ?? [];
    // STEP empty
    message.content = message.content ?? "";
    if (calls.length === 0 && message.content.trim() !== "") {
    // BEFORE if (calls.length === 0) {
    // END
      console.log("Answer:", message.content);
      return ["done", step];
    }
    // STEP nudge
    const footprint = [];
    // BEFORE // Lesson step 2: start this step's footprint.
    // END
    for (const call of calls) {
      const content = JSON.stringify(await runTool(call));
      console.log(`Step ${step}: ${call.function.name} -> ${content}`);
      messages.push({ role: "tool", tool_call_id: call.id, content });
      // STEP nudge
      footprint.push(describe(call, content));
      // BEFORE // Lesson step 2: add this call to the footprint.
      // END
    }
    // STEP nudge
    footprints.push(footprint);
    if (inALoop(footprints)) {
      // STEP stop
      if (nudged) return ["stuck", step];
      nudged = true;
      // END
      console.log("Nudge:", NUDGE);
      messages.push({ role: "user", content: NUDGE });
    }
    // BEFORE // Lesson steps 2 and 3: every call has its result. Is the agent in a loop?
    // END
    // STEP tokens
    if (tokens >= MAX_TOKENS) return ["budget", step];
    // END
  }
  return ["budget", MAX_STEPS];
}

// STEP watch
run().then(([outcome, steps]) => {
  console.log(`Result: ${outcome} after ${steps} steps`);
});
// BEFORE // Lesson step 1: replace the next line.
// BEFORE console.log("The agent has not started yet.");
// END
