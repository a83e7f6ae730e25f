// An ES module by package.json. Slip: `left` is never declared, which throws only when the budget runs out.
const PRICES = { bread: 90, milk: 110, orange: 60 };
const content = "Plan how to price bread, milk and a kiwi. Answer with a JSON list of steps.";

async function getPlan() {
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${process.env.OPENAI_API_KEY}` },
    body: JSON.stringify({ model: "mock", messages: [{ role: "user", content }] }),
  });
  return JSON.parse((await response.json()).choices[0].message.content.match(/\[.*\]/s)[0]);
}

function follow(plan) {
  let used = 0, failures = 0;
  for (const step of plan) {
    if (used === 3) {
      left = plan.length - used;
      console.log(`There are ${left} more to do.`);
      return ["budget", used];
    }
    const cents = PRICES[step.toLowerCase().match(/bread|milk|orange/)];
    console.log(`Step ${++used}: ${cents ?? "no price"}`);
    failures = cents ? 0 : failures + 1;
    if (failures === 2) return ["stuck", used];
  }
  return ["done", used];
}

getPlan().catch(() => ["bread", "milk"]).then(follow).then(([outcome, used]) => {
  console.log(`Result: ${outcome} after ${used} steps`);
});
