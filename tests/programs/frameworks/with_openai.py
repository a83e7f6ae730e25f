import json

from openai import OpenAI
from travel import QUESTION, get_capital, get_weather

TOOLS = {"get_capital": (get_capital, "country"), "get_weather": (get_weather, "city")}
offered = [
    {
        "type": "function",
        "function": {
            "name": name,
            "description": tool.__doc__,
            "parameters": {
                "type": "object",
                "properties": {p: {"type": "string"}},
                "required": [p],
            },
        },
    }
    for name, (tool, p) in TOOLS.items()
]
client, history = OpenAI(), [{"role": "user", "content": QUESTION}]
for _turn in range(5):
    whole = client.chat.completions.create(model="gpt-5", messages=history, tools=offered)
    history.append(message := whole.choices[0].message)
    if not message.tool_calls:
        break
    for call in message.tool_calls:
        content = TOOLS[call.function.name][0](**json.loads(call.function.arguments))
        history.append({"role": "tool", "tool_call_id": call.id, "content": content})
print(message.content)
