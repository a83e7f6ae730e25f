# A shopping agent. It asks a model for a plan, runs the plan, and knows when to stop.
import json
import os
import urllib.request

PROMPT = "Plan how to find the prices of bread, milk and kiwi. Answer with a JSON list."
PRICES = {"bread": 90, "milk": 110, "orange": 60}  # in cents
FIXED_PLAN = ["bread", "milk"]
BUDGET = 3


# Sends a prompt to the model and returns the text of its reply. It is ready to use.
def ask(prompt):
    body = {"model": os.environ["OPENAI_MODEL"], "messages": [{"role": "user", "content": prompt}]}
    headers = {
        "Content-Type": "application/json",
        "Authorization": "Bearer " + os.environ["OPENAI_API_KEY"],
    }
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request, timeout=60) as response:
        return json.load(response)["choices"][0]["message"]["content"]


# Turns the model's reply, which is text, into a list of steps.
def parse(reply):
    # STEP data
    try:
        start = reply.index("[")
        end = reply.rindex("]")
        return json.loads(reply[start : end + 1])
    except ValueError:
        return FIXED_PLAN
    # BEFORE # Step 4: this line trusts the model too much. Leave it until then.
    # BEFORE return json.loads(reply)
    # END


# The agent's one tool. Returns the price of the product in a step, or nothing if it has none.
def price(step):
    # STEP run
    for product, cents in PRICES.items():
        if product in step.lower():
            return cents
    # BEFORE # Step 2: look for each product in the step.
    # END
    return None


# Asked after each step. Returns the outcome if the agent must stop, or nothing to go on.
def decide(left, used, failures):
    # STEP order
    if failures == 2:
        return "stuck"
    # END
    # STEP done
    if left == 0:
        return "done"
    # BEFORE # Steps 3, 5 and 6: write your stop rules here.
    # END
    # STEP stuck
    # STEP order
    # BEFORE if failures == 2:
    # BEFORE     return "stuck"
    # END
    # END
    # STEP budget
    if used == BUDGET:
        return "budget"
    # END
    return None


def main():
    # STEP ask
    # STEP data
    try:
        reply = ask(PROMPT)
    except OSError:
        reply = ""
    # BEFORE reply = ask(PROMPT)
    # END
    print("The model says:", reply)
    # BEFORE # Step 1: replace the next line.
    # BEFORE print("I have not asked the model yet.")
    # END

    # STEP run
    plan = parse(reply)
    used = 0
    # STEP done
    failures = 0
    outcome = "done"  # an empty plan never enters the loop
    # END
    for step in plan:
        used += 1
        cents = price(step)
        if cents is None:
            print(f"Step {used}: no price for {step}")
        else:
            print(f"Step {used}: {step} costs {cents} cents")
        # STEP stuck
        failures = failures + 1 if cents is None else 0
        # END
        # STEP done
        outcome = decide(len(plan) - used, used, failures)
        if outcome:
            break
        # END
    # BEFORE # Step 2: go through the plan, one step at a time.
    # END

    # STEP done
    print(f"Result: {outcome} after {used} steps")
    # BEFORE # Step 3: print the result line.
    # END


main()
