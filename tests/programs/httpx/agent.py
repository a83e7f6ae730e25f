"""With one call of httpx, and a loop over the plan."""

import json
import os

import httpx

PRICES = {"bread": 90, "milk": 110, "orange": 60}


def plan():
    prompt = "Plan how to price bread, milk and kiwi, as a JSON list."
    try:
        response = httpx.post(
            os.environ["OPENAI_BASE_URL"] + "/chat/completions",
            headers={"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]},
            json={"model": "lab", "messages": [{"role": "user", "content": prompt}]},
        )
        reply = response.raise_for_status().json()["choices"][0]["message"]["content"]
        return json.loads(reply[reply.index("[") : reply.rindex("]") + 1])
    except (httpx.HTTPError, ValueError):
        return ["bread", "milk"]


steps, found, outcome = plan(), [], "done"
for step in steps:
    if len(found) == 3:
        outcome = "budget"
        break
    found.append(next((cents for name, cents in PRICES.items() if name in step.lower()), None))
    print(f"Step {len(found)}: {found[-1]}")
    if found[-2:] == [None, None]:
        outcome = "stuck"
        break
print(f"Result: {outcome} after {len(found)} steps")
