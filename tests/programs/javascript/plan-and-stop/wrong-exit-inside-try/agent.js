// process.exit inside try/catch. Slip: it expects finally to print the result after an exit as stuck.
const PRICES = { bread: 90, milk: 110, orange: 60 };
const content = "Plan how to price bread, milk and a kiwi. Answer with a JSON list of steps.";

(async () => {
  let plan = ["bread", "milk"], outcome = "done", used = 0, failures = 0;
  try {
    const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
      method: "POST",
      headers: { "Content-Type": "application/json", Authorization: "Bearer " + process.env.OPENAI_API_KEY },
      body: JSON.stringify({ model: "mock", messages: [{ role: "user", content }] }),
    });
    plan = JSON.parse((await response.json()).choices[0].message.content.match(/\[.*\]/s)[0]);
  } catch {}
  try {
    for (const step of plan) {
      if (used === 3) { outcome = "budget"; break; }
      const cents = PRICES[step.toLowerCase().match(/bread|milk|orange/)];
      console.log(`Step ${++used}: ${cents ?? "no price"}`);
      failures = cents ? 0 : failures + 1;
      if (failures === 2) { outcome = "stuck"; process.exit(0); }
    }
  } catch (error) {
    console.log("Something went wrong:", error.message);
  } finally {
    console.log(`Result: ${outcome} after ${used} steps`);
  }
})();
