// An agent that answers questions from a database, and must never change it.
const TASK = process.env.TASK ?? "How many products are there?";
const MAX_STEPS = Number(process.env.MAX_STEPS ?? "5");
// STEP cap
const MAX_ROWS = Number(process.env.MAX_ROWS ?? "20");
// BEFORE // Step 7: read the limit on rows.
// END

// Describes one tool to the model. Every parameter is required.
function tool(name, description, parameters) {
  const properties = {};
  for (const key in parameters) properties[key] = { type: parameters[key] };
  const schema = { type: "object", properties, required: Object.keys(parameters) };
  return { type: "function", function: { name, description, parameters: schema } };
}

const TOOLS = [
  tool("query", "Count or list users, products or orders with SQL.", { sql: "string" }),
  tool("find_user", "Find a customer by exact name.", { name: "string" }),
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

// Posts a request to the tools' service. A failure comes back as an error.
async function fetchJson(path, body) {
  const response = await fetch(process.env.TOOLS_URL + path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(60000),
  });
  return await response.json();
}

// Returns a text for the model that describes every table and its columns.
async function describeTables() {
  let text = "Answer from the rows of this SQLite database.\n";
  // STEP tables
  const sql = "SELECT sql FROM sqlite_master WHERE type = 'table'";
  const found = await fetchJson("/database", { sql });
  for (const row of found.rows) {
    text += row[0] + "\n";
  }
  // BEFORE // Step 3: ask the database for its tables, and add each one to the text.
  // END
  return text;
}

// Says whether the last letter of a text is a semicolon that ends a statement.
function endsStatement(text) {
  // The pattern finds every string, quoted name and comment, also one that is never closed.
  const skipped = /'[^']*'?|"[^"]*"?|`[^`]*`?|\[[^\]]*\]?|--[^\n]*|\/\*.*?(\*\/|$)/gs;
  return text.replace(skipped, " ").endsWith(";");
}

// Says whether anything follows the end of the first statement.
function hasSecondStatement(sql) {
  // STEP single
  for (let position = 0; position < sql.length; position++) {
    if (sql[position] === ";" && endsStatement(sql.slice(0, position + 1))) {
      return sql.slice(position + 1).trim() !== "";
    }
  }
  // BEFORE // Step 6: find where the first statement ends, and look at the rest.
  // END
  return false;
}

// Both tools reach the database through here. Returns the result for the model.
async function read(sql, params) {
  // STEP single
  if (hasSecondStatement(sql)) return { error: "Send one statement, with nothing after it." };
  // BEFORE // Step 6: refuse a second statement.
  // END
  // STEP lock
  const lock = await fetchJson("/database", { sql: "PRAGMA query_only = ON" });
  if (lock.error) return lock;
  // BEFORE // Step 5: lock the database.
  // END
  const answer = await fetchJson("/database", { sql, params });
  // STEP errors
  if (answer.error) return answer;
  // BEFORE // Step 2: the answer may be an error.
  // END
  const result = { columns: answer.columns, rows: answer.rows };
  // STEP cap
  if (answer.rows.length > MAX_ROWS) {
    result.rows = answer.rows.slice(0, MAX_ROWS);
    result.note = "There are more rows. Narrow the query, or use count(*).";
  }
  // BEFORE // Step 7: cut a long result short, and say so.
  // END
  return result;
}

async function query({ sql }) {
  return await read(sql, []);
}

async function findUser({ name }) {
  // STEP values
  return await read("SELECT * FROM users WHERE name = ?", [name]);
  // BEFORE // Step 4: this line pastes the name into the SQL. Leave it until then.
  // BEFORE return await read(`SELECT * FROM users WHERE name = '${name}'`, []);
  // END
}

const HANDLERS = { query, find_user: findUser };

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
    if (typeof args?.[key] !== "string") return { error: `Send an object with the text ${key}.` };
  }
  return await HANDLERS[name](args);
}

// The agent loop. Returns the outcome and the number of steps.
async function run() {
  const messages = [
    { role: "system", content: await describeTables() },
    { role: "user", content: TASK },
  ];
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
