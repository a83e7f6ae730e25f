// An .mjs file with top-level await, console.table, and instanceof Array on the parsed reply.
import { env } from "node:process";

const prices = new Map([["bread", 90], ["milk", 110], ["orange", 60]]);
const content = "Plan how to price bread, milk and a kiwi. Answer with a JSON list of steps.";

const parsed = await fetch(`${env.OPENAI_BASE_URL}/chat/completions`, {
  method: "POST",
  headers: { "Content-Type": "application/json", Authorization: `Bearer ${env.OPENAI_API_KEY}` },
  body: JSON.stringify({ model: "mock", messages: [{ role: "user", content }] }),
})
  .then((response) => response.json())
  .then(({ choices }) => (choices instanceof Array ? choices[0].message.content : ""))
  .then((text) => JSON.parse(text.slice(text.indexOf("["), text.lastIndexOf("]") + 1)))
  .catch(() => null);
const plan = parsed instanceof Array ? parsed : ["bread", "milk"];

const rows = [];
let outcome = plan.length ? null : "done";
while (!outcome) {
  const step = plan[rows.length];
  const [, cents] = [...prices].find(([name]) => step.toLowerCase().includes(name)) ?? [];
  rows.push({ step, worked: cents !== undefined });
  console.log(`Step ${rows.length}: ${cents ?? "no price"}`);
  if (!cents && rows.at(-2)?.worked === false) outcome = "stuck";
  else if (rows.length === plan.length) outcome = "done";
  else if (rows.length === 3) outcome = "budget";
}
console.table(rows);
console.log(`Result: ${outcome} after ${rows.length} steps`);
