const prices = require("./prices.json");
const tally = require("./lib/tally");

exports.run = (step) => {
  const product = Object.keys(prices).find((name) => step.toLowerCase().includes(name));
  tally.count(product);
  console.log(`Step ${tally.used}:`, product ? prices[product] : "no price");
};
