const PRICES = new Map([[/bread/i, 90], [/milk/i, 110], [/orange/i, 60]]);

export const priceOf = (step) => [...PRICES].find(([name]) => name.test(step))?.[1];

export function outcomeOf(plan, prices) {
  if (prices.length > 1 && !prices.at(-1) && !prices.at(-2)) return "stuck";
  if (prices.length === plan.length) return "done";
  if (prices.length === 3) return "budget";
}
