// Implicit globals, no semicolons, a method added to Array.prototype, and process.exit at the end.
PRICES = { bread: 90, milk: 110, orange: 60 }
used = 0
marks = []

Array.prototype.lastTwo = function () { return this.slice(-2).join("") }
Array.prototype.isEmpty = function () { return this.length == 0 }

function stop(outcome) {
  console.log("Result:", outcome, "after", used, "steps")
  process.exit()
}

async function main() {
  question = "Plan how to price bread, milk and a kiwi. Answer with a JSON list of steps."
  try {
    res = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
      method: "POST",
      headers: { "Content-Type": "application/json", Authorization: "Bearer " + process.env.OPENAI_API_KEY },
      body: JSON.stringify({ model: "mock", messages: [{ role: "user", content: question }] })
    })
    data = await res.json()
    if (data.choices.isEmpty()) throw "no choices"
    reply = data.choices[0].message.content
    plan = JSON.parse(reply.slice(reply.indexOf("["), reply.lastIndexOf("]") + 1))
  } catch (e) {
    plan = ["bread", "milk"]
  }
  while (!plan.isEmpty()) {
    if (used == 3) stop("budget")
    step = plan.shift().toLowerCase()
    cents = null
    for (product in PRICES) if (step.includes(product)) cents = PRICES[product]
    console.log("Step " + ++used + ":", cents)
    marks.push(cents ? "v" : "x")
    if (marks.lastTwo() == "xx") stop("stuck")
  }
  stop("done")
}
main()
