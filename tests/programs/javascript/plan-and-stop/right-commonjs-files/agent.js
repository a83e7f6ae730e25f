// CommonJS in several files, with module-level state, a required JSON file and require.main.
const shop = require("./shop");
const tally = require("./lib/tally.js");

async function getPlan() {
  const content = `Plan how to price bread, milk and a kiwi. Answer with a JSON list of steps.`;
  try {
    const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
      method: "POST",
      headers: { "Content-Type": "application/json", Authorization: "Bearer " + process.env.OPENAI_API_KEY },
      body: JSON.stringify({ model: "mock", messages: [{ role: "user", content }] }),
    });
    const reply = (await response.json()).choices[0].message.content;
    return JSON.parse(reply.match(/\[.*\]/s)[0]);
  } catch {
    return ["bread", "milk"];
  }
}

async function main() {
  const plan = await getPlan();
  let outcome = tally.decide(plan.length);
  while (!outcome) {
    shop.run(plan.shift());
    outcome = tally.decide(plan.length);
  }
  console.log("Result: %s after %d steps", outcome, tally.used);
}

module.exports = { getPlan, main };
if (require.main === module) main();
