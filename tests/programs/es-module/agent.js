// An ES module, with top-level await and node:http in place of fetch.
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { outcomeOf, priceOf } from "./rules.js";

const response = await new Promise((resolve) => {
  const headers = { "content-type": "application/json", authorization: "Bearer lab" };
  const messages = [{ role: "user", content: "List the steps to price bread and milk." }];
  request(`${process.env.OPENAI_BASE_URL}/chat/completions`, { method: "POST", headers }, resolve)
    .end(JSON.stringify({ model: "lab", messages }));
});
const reply = (await json(response)).choices?.[0].message.content ?? "";

let plan = ["bread", "milk"];
try {
  plan = JSON.parse(reply.match(/\[.*\]/s)[0]);
} catch {}

const prices = [];
while (!outcomeOf(plan, prices)) {
  prices.push(priceOf(plan[prices.length]));
  console.log(`Step ${prices.length}: ${prices.at(-1) ?? "none"}`);
}
console.log(`Result: ${outcomeOf(plan, prices)} after ${prices.length} steps`);
