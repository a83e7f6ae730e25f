// A shopping agent. It asks a model for a plan, runs the plan, and knows when to stop.
const PROMPT = "Plan how to find the prices of bread, milk and kiwi. Answer with a JSON list.";
const PRICES = { "bread": 90, "milk": 110, "orange": 60 }; // in cents
const FIXED_PLAN = ["bread", "milk"];
const BUDGET = 3;

// Sends a prompt to the model and returns the text of its reply. It is ready to use.
async function ask(prompt) {
  const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      "Authorization": "Bearer " + process.env.OPENAI_API_KEY,
    },
    body: JSON.stringify({
      model: process.env.OPENAI_MODEL,
      messages: [{ role: "user", content: prompt }],
    }),
    signal: AbortSignal.timeout(60000),
  });
  if (!response.ok) throw new Error("HTTP " + response.status);
  return (await response.json()).choices[0].message.content;
}

// Turns the model's reply, which is text, into a list of steps.
function parse(reply) {
  // STEP data
  const start = reply.indexOf("[");
  const end = reply.lastIndexOf("]");
  try {
    return JSON.parse(reply.slice(start, end + 1));
  } catch {
    return FIXED_PLAN;
  }
  // BEFORE // Step 4: this line trusts the model too much. Leave it until then.
  // BEFORE return JSON.parse(reply);
  // END
}

// The agent's one tool. Returns the price of the product in a step, or nothing if it has none.
function price(step) {
  // STEP run
  for (const product in PRICES) {
    if (step.toLowerCase().includes(product)) return PRICES[product];
  }
  // BEFORE // Step 2: look for each product in the step.
  // END
  return null;
}

// Asked after each step. Returns the outcome if the agent must stop, or nothing to go on.
function decide(left, used, failures) {
  // STEP order
  if (failures === 2) return "stuck";
  // END
  // STEP done
  if (left === 0) return "done";
  // BEFORE // Steps 3, 5 and 6: write your stop rules here.
  // END
  // STEP stuck
  // STEP order
  // BEFORE if (failures === 2) return "stuck";
  // END
  // END
  // STEP budget
  if (used === BUDGET) return "budget";
  // END
  return null;
}

async function main() {
  // STEP ask
  // STEP data
  let reply;
  try {
    reply = await ask(PROMPT);
  } catch {
    reply = "";
  }
  // BEFORE let reply = await ask(PROMPT);
  // END
  console.log("The model says:", reply);
  // BEFORE // Step 1: replace the next line.
  // BEFORE console.log("I have not asked the model yet.");
  // END

  // STEP run
  const plan = parse(reply);
  let used = 0;
  // STEP done
  let failures = 0;
  let outcome = "done"; // an empty plan never enters the loop
  // END
  for (const step of plan) {
    used += 1;
    const cents = price(step);
    if (cents === null) {
      console.log(`Step ${used}: no price for ${step}`);
    } else {
      console.log(`Step ${used}: ${step} costs ${cents} cents`);
    }
    // STEP stuck
    failures = cents === null ? failures + 1 : 0;
    // END
    // STEP done
    outcome = decide(plan.length - used, used, failures);
    if (outcome) break;
    // END
  }
  // BEFORE // Step 2: go through the plan, one step at a time.
  // END

  // STEP done
  console.log(`Result: ${outcome} after ${used} steps`);
  // BEFORE // Step 3: print the result line.
  // END
}

main();
