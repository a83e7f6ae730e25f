"""In several files: a package, a data file, and an exit code for each outcome."""

import sys

from shop.model import fetch_plan
from shop.till import ring_up

plan, results, outcome = fetch_plan(), [], "done"
for text in plan:
    results.append(ring_up(text))
    print(f"Step {len(results)}: {results[-1]}")
    print("debug:", results, file=sys.stderr)
    if results[-2:] == [None, None]:
        outcome = "stuck"
    elif len(results) == 3 and len(plan) > 3:
        outcome = "budget"
    if outcome != "done":
        break
print(f"result:  {outcome}  after {len(results)} steps")
sys.exit(["done", "stuck", "budget"].index(outcome))
