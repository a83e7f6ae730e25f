// node:http with callbacks and var, and a readline "press Enter" after the result.
var http = require("node:http");
var readline = require("readline");
var PRICES = { bread: 90, milk: 110, orange: 60 };

function ask(prompt, callback) {
  var headers = { "Content-Type": "application/json", Authorization: "Bearer " + process.env.OPENAI_API_KEY };
  var req = http.request(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", headers }, function (res) {
    var chunks = [];
    res.on("data", function (chunk) { chunks.push(chunk); });
    res.on("error", callback);
    res.on("end", function () {
      if (res.statusCode !== 200) return callback(new Error("status " + res.statusCode));
      callback(null, JSON.parse(Buffer.concat(chunks)).choices[0].message.content);
    });
  });
  req.on("error", callback);
  req.end(JSON.stringify({ model: "mock", messages: [{ role: "user", content: prompt }] }));
}

function finish(outcome, used) {
  process.stdout.write("Result: " + outcome);
  process.stdout.write(" after " + used + " steps\n");
  var rl = readline.createInterface({ input: process.stdin, output: process.stdout });
  rl.question("Press Enter to close...", function () { rl.close(); });
}

ask("Plan how to price bread, milk and a kiwi. Answer with a JSON list of steps.", function (err, reply) {
  var plan = ["bread", "milk"], failures = 0;
  try {
    if (!err) plan = JSON.parse(reply.match(/\[[\s\S]*\]/)[0]);
  } catch (e) {
    console.warn("Using the fixed plan.");
  }
  for (var i = 0; i < plan.length; i++) {
    if (i === 3) return finish("budget", i);
    var cents = PRICES[plan[i].toLowerCase().match(/bread|milk|orange/)];
    console.log("Step " + (i + 1) + ": " + (cents || "no price"));
    failures = cents ? 0 : failures + 1;
    if (failures === 2) return finish("stuck", i + 1);
  }
  finish("done", plan.length);
});
