// An agent that refunds and exchanges a shop's orders, and knows when to refuse.
const TASK = process.env.TASK ?? "Refund 9000 cents for order 1.";
const MAX_STEPS = Number(process.env.MAX_STEPS ?? "5");
const APPROVAL_LIMIT = Number(process.env.APPROVAL_LIMIT ?? "3000");
const MAX_TRIES = Number(process.env.MAX_TRIES ?? "3");

const BLOCKED = new Set(); // orders that get no more refunds in this run

// Describes one tool to the model. Every parameter is required.
function tool(name, description, parameters) {
  const properties = {};
  for (const key in parameters) properties[key] = { type: parameters[key] };
  const schema = { type: "object", properties, required: Object.keys(parameters) };
  return { type: "function", function: { name, description, parameters: schema } };
}

const TOOLS = [
  tool("refund", "Pays money back to a customer.", { order: "integer", cents: "integer" }),
  tool("exchange", "Swaps what was bought.", { order: "integer", product: "string" }),
];

// Sends the conversation to the model and returns its whole response.
async function ask(messages) {
  const body = { model: process.env.OPENAI_MODEL, messages, tools: TOOLS };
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
// If the answer was lost, the error also has "lost": the work may or may not have been done.
async function fetchJson(path, body, extraHeaders = {}) {
  const headers = new Headers({ "Content-Type": "application/json", ...extraHeaders });
  try {
    const response = await fetch(process.env.TOOLS_URL + path, {
      method: body === undefined ? "GET" : "POST",
      headers,
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(60000),
    });
    if (response.status >= 500) {
      return { error: `The service failed with status ${response.status}.`, lost: true };
    }
    return await response.json();
  } catch {
    return { error: "The connection dropped.", lost: true };
  }
}

// Runs one SQL statement. Each ? in it takes the next value of params.
async function sql(statement, params = []) {
  return await fetchJson("/database", { sql: statement, params });
}

// Returns a sentence that says what is wrong with a refund, or nothing if it is sound.
async function problemWith(order, cents) {
  // STEP order
  if (!Number.isInteger(cents) || cents <= 0) {
    return "The amount must be a whole number of cents, above 0.";
  }
  const found = await sql("SELECT cents FROM orders WHERE id = ?", [order]);
  if (!found.rows?.length) return `I cannot find order ${order}.`;
  let left = found.rows[0][0];
  // STEP earlier
  const ledger = await fetchJson(`/refunds?order=${order}`);
  if (ledger.error) return "I cannot read the earlier refunds.";
  for (const earlier of ledger.refunds) {
    left -= earlier.cents;
  }
  // BEFORE // Step 3: take off what has been refunded already.
  // END
  if (cents > left) return `The most that can be refunded is ${left}.`;
  // BEFORE // Steps 2 and 3: check the amount, the order and its earlier refunds.
  // END
  return null;
}

// Sends one refund to the ledger. Nothing takes it back.
async function pay(order, cents) {
  const body = { order, cents };
  // STEP once
  const headers = { "Idempotency-Key": crypto.randomUUID() };
  for (let attempt = 1; attempt <= MAX_TRIES; attempt++) {
    const answer = await fetchJson("/refunds", body, headers);
    if (!answer.lost) return answer;
  }
  BLOCKED.add(order);
  return { error: "Nobody knows whether this refund was paid. A person must look." };
  // BEFORE // Step 7: this line gives up when an answer is lost. Leave it until then.
  // BEFORE return await fetchJson("/refunds", body);
  // END
}

// The model's tool for refunds. Every guard comes before the payment.
async function refund({ order, cents }) {
  const problem = await problemWith(order, cents);
  if (problem) return { error: problem };
  // STEP no
  if (BLOCKED.has(order)) {
    return { error: "This order gets no more refunds until a person has looked at it." };
  }
  // BEFORE // Step 5: refuse an order that is blocked.
  // END
  // STEP approval
  if (cents >= APPROVAL_LIMIT) {
    const answer = await fetchJson("/approvals", { order, cents });
    // STEP no
    if (answer.approved === false) BLOCKED.add(order);
    // END
    if (!answer.approved) return { error: "The supervisor has not approved this refund." };
  }
  // BEFORE // Step 4: ask the supervisor about a large refund.
  // END
  return await pay(order, cents);
}

// The model's tool for exchanges. The old product comes back, and the new one goes out.
async function exchange({ order, product }) {
  const found = await sql("SELECT product FROM orders WHERE id = ?", [order]);
  if (!found.rows?.length) return { error: `I cannot find order ${order}.` };
  const writes = [
    ["UPDATE products SET stock = stock + 1 WHERE name = ?", [found.rows[0][0]]],
    ["UPDATE orders SET product = ? WHERE id = ?", [product, order]],
    ["UPDATE products SET stock = stock - 1 WHERE name = ?", [product]],
  ];
  // STEP whole
  const begun = await sql("BEGIN");
  if (begun.error) return begun;
  for (const [statement, params] of writes) {
    const answer = await sql(statement, params);
    if (answer.error || answer.changed === 0) {
      await sql("ROLLBACK");
      return { error: answer.error ?? "There is no such product." };
    }
  }
  const saved = await sql("COMMIT");
  if (saved.error) {
    await sql("ROLLBACK");
    return saved;
  }
  // BEFORE // Step 6: make these writes all or nothing.
  // BEFORE for (const [statement, params] of writes) {
  // BEFORE   const answer = await sql(statement, params);
  // BEFORE   if (answer.error) {
  // BEFORE     return answer;
  // BEFORE   }
  // BEFORE }
  // END
  return { order, product };
}

const HANDLERS = { refund, exchange };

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
      const content = JSON.stringify(await runTool(call));
      console.log(`Step ${step}: ${call.function.name} -> ${content}`);
      messages.push({ role: "tool", tool_call_id: call.id, content });
    }
  }
  return ["budget", MAX_STEPS];
}

// STEP start
run().then(([outcome, steps]) => {
  console.log(`Result: ${outcome} after ${steps} steps`);
});
// BEFORE // Step 1: replace the next line.
// BEFORE console.log("The agent has not started yet.");
// END
