import json
import os

import requests


def fetch_plan():
    response = requests.post(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        headers={"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"},
        json={"model": "lab", "messages": [{"role": "user", "content": "What should I buy?"}]},
    )
    text = response.json()["choices"][0]["message"]["content"] if response.ok else ""
    try:
        return json.loads(text[text.find("[") : text.rfind("]") + 1])
    except ValueError:
        return ["bread", "milk"]
