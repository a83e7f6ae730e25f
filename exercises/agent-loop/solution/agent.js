// An agent that answers a question with tools, and knows when to stop.
const TASK = process.env.TASK ?? "What is the weather in Lima?";
const MAX_STEPS = Number(process.env.MAX_STEPS ?? "5");

// STEP menu
// Describes one tool to the model. Every parameter is required.
function tool(name, description, parameters) {
  const properties = {};
  for (const key in parameters) properties[key] = { type: parameters[key] };
  const schema = { type: "object", properties, required: Object.keys(parameters) };
  return { type: "function", function: { name, description, parameters: schema } };
}

const TOOLS = [
  tool("get_weather", "The weather in a city.", { city: "string" }),
  tool("query_database", "Runs SQL on the tables users, products and orders.", { sql: "string" }),
];
// BEFORE // Step 2: describe the two tools in this list.
// BEFORE const TOOLS = [];
// END

// Sends the conversation to the model and returns its whole response.
async function ask(messages) {
  const body = { model: process.env.OPENAI_MODEL, messages };
  // Some providers refuse an empty list of tools.
  if (TOOLS.length > 0) body.tools = TOOLS;
  const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      "Authorization": "Bearer " + process.env.OPENAI_API_KEY,
    },
    body: JSON.stringify(body),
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

async function queryDatabase({ sql }) {
  return await fetchJson("/database", { sql });
}

// STEP act
const HANDLERS = { get_weather: getWeather, query_database: queryDatabase };
// BEFORE // Step 3: for each tool's name, the function that does its work.
// BEFORE const HANDLERS = {};
// END

// Runs one tool call of the model. Whatever goes wrong comes back as an error for the model.
async function runTool(call) {
  // STEP act
  const name = call.function.name;
  // STEP errors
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
  // BEFORE const args = JSON.parse(call.function.arguments);
  // END
  return await HANDLERS[name](args);
  // BEFORE // Step 3: run the tool that the call names. Step 5: deal with bad calls.
  // BEFORE return null;
  // END
}

// The agent loop. Returns the outcome and the number of steps.
async function run() {
  const messages = [{ role: "user", content: TASK }];
  // STEP loop
  // STEP budget
  for (let step = 1; step <= MAX_STEPS; step++) {
  // BEFORE let step = 0;
  // BEFORE while (true) {
  // BEFORE   step += 1;
  // END
    const choice = (await ask(messages)).choices[0];
    // STEP cut
    if (choice.finish_reason === "length") return ["stuck", step];
    // END
    const message = choice.message;
    messages.push(message);
    if (!message.tool_calls?.length) {
      console.log("Answer:", message.content);
      return ["done", step];
    }
    for (const call of message.tool_calls) {
      const content = JSON.stringify(await runTool(call));
      console.log(`Step ${step}: ${call.function.name} -> ${content}`);
      messages.push({ role: "tool", tool_call_id: call.id, content });
    }
  }
  // STEP budget
  return ["budget", MAX_STEPS];
  // END
  // BEFORE const choice = (await ask(messages)).choices[0];
  // BEFORE const message = choice.message;
  // END
  // STEP act
  // STEP loop
  // BEFORE messages.push(message);
  // BEFORE if (!message.tool_calls?.length) {
  // BEFORE   console.log("Answer:", message.content);
  // BEFORE   return ["done", 1];
  // BEFORE }
  // BEFORE const call = message.tool_calls[0];
  // BEFORE const content = JSON.stringify(await runTool(call));
  // BEFORE messages.push({ role: "tool", tool_call_id: call.id, content });
  // BEFORE console.log("Answer:", (await ask(messages)).choices[0].message.content);
  // BEFORE return ["done", 2];
  // END
  // BEFORE // Steps 3 and 4: deal with the model's reply here.
  // BEFORE console.log("Answer:", message.content);
  // BEFORE return ["done", 1];
  // END
}

// STEP start
run().then(([outcome, steps]) => {
  console.log(`Result: ${outcome} after ${steps} steps`);
});
// BEFORE // Step 1: start the agent below this line.
// END
