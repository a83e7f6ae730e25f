import json
import os
import urllib.request


# Sends a prompt to the model and returns the text of its reply.
def ask(prompt):
    body = {"model": os.environ["OPENAI_MODEL"], "messages": [{"role": "user", "content": prompt}]}
    key = "Bearer " + os.environ["OPENAI_API_KEY"]
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps(body).encode(),
        {"Content-Type": "application/json", "Authorization": key},
    )
    with urllib.request.urlopen(request, timeout=60) as response:
        return json.load(response)["choices"][0]["message"]["content"] or ""


# STEP ask
reply = ask("Name a number.")
print(reply)
# BEFORE # Step 1: ask the model.
# END

# STEP silence
outcome = "done" if reply.strip() else "stuck"
print(f"Result: {outcome} after 1 step")
# BEFORE # Step 2: print the result line.
# END
