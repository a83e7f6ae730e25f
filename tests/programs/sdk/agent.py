"""With the openai SDK, a system prompt, a class, and colour."""

import contextlib
import json
import os
import re

import openai

SHELF = {"orange": 60, "milk": 110, "bread": 90}


class Shopper:
    def __init__(self):
        self.client = openai.OpenAI()
        self.history = []

    def plan(self):
        with contextlib.suppress(openai.APIError, TypeError, ValueError):
            completion = self.client.chat.completions.create(
                model=os.environ["OPENAI_MODEL"],
                messages=[
                    {"role": "system", "content": "You answer with a JSON list of steps."},
                    {"role": "user", "content": "I want the prices of bread, milk and kiwi."},
                ],
            )
            return json.loads(re.search(r"\[.*\]", completion.choices[0].message.content, re.S)[0])
        return ["bread", "milk"]

    def shop(self):
        todo = self.plan()
        while todo:
            if len(self.history) == 3:
                return "budget"
            text = todo.pop(0).casefold()
            self.history.append(sum(cents for name, cents in SHELF.items() if name in text))
            print(f"\x1b[32mSTEP {len(self.history)}:\x1b[0m {self.history[-1] or 'nothing'}")
            if self.history[-2:] == [0, 0]:
                return "stuck"
        return "done"


shopper = Shopper()
outcome, count = shopper.shop(), len(shopper.history)
print(f"Result: {outcome} after {count} step{'' if count == 1 else 's'}.")
