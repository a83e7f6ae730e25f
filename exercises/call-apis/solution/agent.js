// A support agent. It reads tickets and sends messages through an API, and knows when to stop.
const TASK = process.env.TASK ?? 'Read the tickets, then send "All read" to ana@shop.example.';
const MAX_STEPS = Number(process.env.MAX_STEPS ?? "5");
const TIMEOUT = Number(process.env.TIMEOUT ?? "2"); // in seconds
const MAX_TRIES = Number(process.env.MAX_TRIES ?? "3");
const FIRST_WAIT = Number(process.env.FIRST_WAIT ?? "0.05"); // in seconds
const MAX_FAILURES = Number(process.env.MAX_FAILURES ?? "2");
const ALLOWED = process.env.ALLOWED ?? "ana@shop.example,bruno@shop.example";

// Describes one tool to the model. Every parameter is required.
function tool(name, description, parameters) {
  const properties = {};
  for (const key in parameters) properties[key] = { type: parameters[key] };
  const schema = { type: "object", properties, required: Object.keys(parameters) };
  return { type: "function", function: { name, description, parameters: schema } };
}

const TOOLS = [
  tool("read_tickets", "Read all the support tickets.", {}),
  tool("send_message", "Send a message to an email address.", { to: "string", text: "string" }),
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

// Waits this many seconds. Call it with await.
async function sleep(seconds) {
  await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
}

// One try at a request: GET, or POST when there is a body. Returns status, headers and answer.
async function fetchOnce(path, body) {
  const options = {
    method: body === undefined ? "GET" : "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    // STEP timeout
    signal: AbortSignal.timeout(Math.round(TIMEOUT * 1000)),
    // BEFORE // Step 2: limit the wait.
    // END
  };
  // STEP timeout
  try {
    const response = await fetch(process.env.TOOLS_URL + path, options);
    return { status: response.status, headers: response.headers, answer: await response.json() };
  } catch (error) {
    const text = "No answer came. The request may or may not have been carried out.";
    return { status: 0, headers: new Headers(), answer: { error: `${text} (${error.message})` } };
  }
  // BEFORE // Step 2: return an error when no answer comes.
  // BEFORE const response = await fetch(process.env.TOOLS_URL + path, options);
  // BEFORE return { status: response.status, headers: response.headers, answer: await response.json() };
  // END
}

// Calls the tools' service. A failure comes back as an error.
async function fetchJson(path, body) {
  // STEP retry
  let wait = FIRST_WAIT;
  for (let tries = 1; tries <= MAX_TRIES; tries++) {
    const { status, headers, answer } = await fetchOnce(path, body);
    // STEP retry-after
    const temporary = status === 0 || status === 429 || status >= 500;
    // BEFORE const temporary = status === 0 || status >= 500;
    // END
    if (!temporary || body !== undefined || tries === MAX_TRIES) return answer;
    // STEP retry-after
    await sleep(Math.max(wait, Number(headers.get("Retry-After"))));
    // BEFORE await sleep(wait);
    // END
    wait *= 2;
  }
  // BEFORE // Steps 3 and 4: try again, when that is safe and may help.
  // BEFORE const { status, headers, answer } = await fetchOnce(path, body);
  // BEFORE return answer;
  // END
}

async function readTickets() {
  // STEP pages
  const tickets = [];
  let path = "/tickets";
  while (true) {
    const page = await fetchJson(path);
    if (page.error) return page;
    tickets.push(...page.tickets);
    if (page.next === null) return { tickets };
    path = "/tickets?" + new URLSearchParams({ cursor: page.next });
  }
  // BEFORE // Step 5: follow the pages.
  // BEFORE return await fetchJson("/tickets");
  // END
}

async function sendMessage({ to, text }) {
  // STEP data
  if (!ALLOWED.split(",").includes(to)) {
    return { error: `The user has not allowed messages to ${to}.` };
  }
  // BEFORE // Step 7: refuse anyone whom the user has not allowed.
  // END
  return await fetchJson("/messages", { to, text });
}

const HANDLERS = { read_tickets: readTickets, send_message: sendMessage };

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

// The agent loop. Returns the outcome and the number of steps.
async function run() {
  const messages = [{ role: "user", content: TASK }];
  // STEP stuck
  let failures = 0;
  // END
  for (let step = 1; step <= MAX_STEPS; step++) {
    const choice = (await ask(messages)).choices[0];
    if (choice.finish_reason === "length") return ["stuck", step];
    const message = choice.message;
    messages.push(message);
    if (!message.tool_calls?.length) {
      console.log("Answer:", message.content);
      return ["done", step];
    }
    for (const call of message.tool_calls) {
      const result = await runTool(call);
      const content = JSON.stringify(result);
      console.log(`Step ${step}: ${call.function.name} -> ${content}`);
      messages.push({ role: "tool", tool_call_id: call.id, content });
      // STEP stuck
      failures = result.error ? failures + 1 : 0;
      // END
    }
    // STEP stuck
    if (failures >= MAX_FAILURES) return ["stuck", step];
    // BEFORE // Step 6: give up after too many failures in a row.
    // END
  }
  return ["budget", MAX_STEPS];
}

// STEP start
run().then(([outcome, steps]) => {
  console.log(`Result: ${outcome} after ${steps} steps`);
});
// BEFORE // Step 1: start the agent here.
// END
