// An agent that reads and pays invoices, keeps its secrets, and knows when to stop.
const TASK = process.env.TASK ?? "List the invoices.";
const MAX_STEPS = Number(process.env.MAX_STEPS ?? "5");
const CLIENT_ID = process.env.CLIENT_ID;
const CLIENT_SECRET = process.env.CLIENT_SECRET; // no default: a secret never goes in the code

const TOKENS = {}; // for each scope, the token in use
const SECRETS = [CLIENT_SECRET]; // what neither the model nor the output may show

// The token server gave no token.
class TokenError extends Error {}

// The agent cannot go on.
class StuckError extends Error {}

// Describes one tool to the model. Every parameter is required.
function tool(name, description, parameters) {
  const properties = {};
  for (const key in parameters) properties[key] = { type: parameters[key] };
  const schema = { type: "object", properties, required: Object.keys(parameters) };
  return { type: "function", function: { name, description, parameters: schema } };
}

const TOOLS = [
  tool("list_invoices", "List the invoices.", {}),
  tool("pay_invoice", "Pay one invoice, by its number.", { invoice: "integer" }),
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

// Sends one request: GET, or POST when there is data. Returns the status and the answer.
async function send(path, data, headers) {
  const response = await fetch(process.env.TOOLS_URL + path, {
    method: data === undefined ? "GET" : "POST",
    headers,
    body: data,
    signal: AbortSignal.timeout(60000),
  });
  return { status: response.status, answer: await response.json() };
}

// Returns a token for a scope, or throws TokenError.
async function getToken(scope) {
  // STEP reuse
  if (Object.hasOwn(TOKENS, scope)) return TOKENS[scope];
  // END
  // STEP token
  const form = {
    grant_type: "client_credentials",
    client_id: CLIENT_ID,
    client_secret: CLIENT_SECRET,
    // STEP scope
    scope,
    // END
  };
  const { status, answer } = await send("/oauth/token", new URLSearchParams(form));
  if (status !== 200) throw new TokenError(JSON.stringify(answer));
  const token = answer.access_token;
  // STEP reuse
  TOKENS[scope] = token;
  // END
  // STEP hide
  SECRETS.push(token);
  // END
  return token;
  // BEFORE // Step 2: the secret is not a token. Exchange it for one. Steps 3, 4 and 7 add to this.
  // BEFORE return CLIENT_SECRET;
  // END
}

// Sends one request with a token in it. Returns the status and the answer.
async function sendWithToken(path, scope, body) {
  const token = await getToken(scope);
  const headers = { "Content-Type": "application/json", "Authorization": "Bearer " + token };
  return await send(path, JSON.stringify(body), headers);
}

// Calls the tools' service: GET, or POST when there is a body. A failure comes back as an error.
async function fetchJson(path, scope, body) {
  let response = await sendWithToken(path, scope, body);
  // STEP refresh
  if (response.status === 401) {
    delete TOKENS[scope];
    response = await sendWithToken(path, scope, body);
    // STEP stop
    if (response.status === 401) throw new StuckError(JSON.stringify(response.answer));
    // END
  }
  // BEFORE // Steps 5 and 6: look at the status here.
  // END
  return response.answer;
}

async function listInvoices() {
  // STEP scope
  return await fetchJson("/invoices", "invoices:read");
  // BEFORE return await fetchJson("/invoices", ""); // Step 3: name the scope.
  // END
}

async function payInvoice({ invoice }) {
  // STEP scope
  return await fetchJson("/payments", "invoices:write", { invoice });
  // BEFORE return await fetchJson("/payments", "", { invoice }); // Step 3: name the scope.
  // END
}

const HANDLERS = { list_invoices: listInvoices, pay_invoice: payInvoice };

// Returns the text with every secret covered up.
function hide(text) {
  // STEP hide
  for (const secret of SECRETS) {
    text = text.replaceAll(secret, "[hidden]");
  }
  // BEFORE // Step 7: cover each secret here, and call this function from run.
  // END
  return text;
}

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
  try {
    return await HANDLERS[name](args);
  } catch (error) {
    if (!(error instanceof TokenError)) throw error;
    return { error: `No token: ${error.message}` };
  }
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
      let content;
      // STEP stop
      try {
        content = JSON.stringify(await runTool(call));
      } catch (error) {
        if (!(error instanceof StuckError)) throw error;
        // STEP hide
        console.log("A new token was refused too:", hide(error.message));
        // BEFORE console.log("A new token was refused too:", error.message);
        // END
        return ["stuck", step];
      }
      // BEFORE // Step 6: end the run if the next line throws StuckError.
      // BEFORE content = JSON.stringify(await runTool(call));
      // END
      // STEP hide
      content = hide(content);
      // END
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
// BEFORE // Step 1: start the agent here.
// END
