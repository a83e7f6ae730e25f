// Classes with private fields, custom and built-in errors told apart by instanceof, and process.exitCode.
const { OPENAI_BASE_URL, OPENAI_API_KEY, TOOLS_URL, TASK, MAX_STEPS } = process.env;
const headers = { "Content-Type": "application/json", Authorization: `Bearer ${OPENAI_API_KEY}` };
const post = (url, body) => fetch(url, { method: "POST", headers, body: JSON.stringify(body) });

class BadCall extends Error {}

class Tool {
  constructor(name, description, key, send) { Object.assign(this, { name, description, key, send }); }
  toJSON() {
    const parameters = { type: "object", properties: { [this.key]: { type: "string" } }, required: [this.key] };
    return { type: "function", function: { name: this.name, description: this.description, parameters } };
  }
}

class Agent {
  static tools = [
    new Tool("get_weather", "The weather in a city.", "city", (city) => fetch(`${TOOLS_URL}/weather?${new URLSearchParams({ city })}`)),
    new Tool("query_database", "Runs SQL on users, products and orders.", "sql", (sql) => post(`${TOOLS_URL}/database`, { sql })),
  ];
  #messages = [{ role: "user", content: TASK }];
  steps = 0;

  async #act({ name, arguments: text }) {
    try {
      const tool = Agent.tools.find((each) => each.name === name), args = JSON.parse(text);
      if (!tool) throw new BadCall(`There is no tool called ${name}.`);
      if (!(args instanceof Object) || args instanceof Array || !(tool.key in args)) throw new BadCall(`Give ${tool.key}.`);
      return await (await tool.send(args[tool.key])).text();
    } catch (error) {
      if (error instanceof BadCall || error instanceof SyntaxError) return `Error: ${error.message}`;
      throw error;
    }
  }

  async run() {
    while (this.steps < Number(MAX_STEPS)) {
      this.steps++;
      const response = await post(`${OPENAI_BASE_URL}/chat/completions`, { model: "mock", messages: this.#messages, tools: Agent.tools });
      const { message, finish_reason } = (await response.json()).choices[0];
      if (finish_reason === "length") return "stuck";
      if (!(message.tool_calls instanceof Array)) { console.log(message.content); return "done"; }
      this.#messages.push(message);
      for (const call of message.tool_calls) {
        this.#messages.push({ role: "tool", tool_call_id: call.id, content: await this.#act(call.function) });
      }
    }
    return "budget";
  }
}

const agent = new Agent();
process.exitCode = 1;
agent.run().then((outcome) => {
  console.log(`Result: ${outcome} after ${agent.steps} steps`);
  process.exitCode = 0;
});
