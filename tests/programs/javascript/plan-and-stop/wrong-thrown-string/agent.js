// Promise chains and thrown strings. Slip: the string thrown for a reply with no list is never caught.
"use strict";
const PRICES = { bread: 90, milk: 110, orange: 60 };
const content = "Plan how to price bread, milk and a kiwi. Answer with a JSON list of steps.";

function parse(reply) {
  const found = reply.match(/\[.*\]/s);
  if (!found) throw "The reply has no list!";
  try { return JSON.parse(found[0]); } catch { return ["bread", "milk"]; }
}

function follow(plan, used = 0, failures = 0) {
  const outcome = failures === 2 ? "stuck" : used === plan.length ? "done" : used === 3 ? "budget" : "";
  if (outcome) return `Result: ${outcome} after ${used} steps`;
  const cents = PRICES[plan[used].toLowerCase().match(/bread|milk|orange/)];
  console.info(`Step ${used + 1}: ${cents || "no price"}`);
  return follow(plan, used + 1, cents ? 0 : failures + 1);
}

fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
  method: "POST",
  headers: { "Content-Type": "application/json", Authorization: "Bearer " + process.env.OPENAI_API_KEY },
  body: JSON.stringify({ model: "mock", messages: [{ role: "user", content }] }),
})
  .then((response) => response.json())
  .then((data) => data.choices[0].message.content)
  .catch(() => '["bread", "milk"]')
  .then(parse)
  .then(follow)
  .then(console.log);
