"""requests and a class for the agent, with a tokenizer and the schema in a tool's description."""

import json
import os
import re

import requests

ENV = os.environ
TOKEN = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--[^\n]*|/\*.*?(?:\*/|\Z)|\S""", re.S)


def tool(name, argument, description):
    fields = {argument: {"type": "string"}}
    schema = {"type": "object", "properties": fields, "required": [argument]}
    spec = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": spec}


class Agent:
    def __init__(self):
        self.http = requests.Session()
        self.max_steps = int(ENV.get("MAX_STEPS", "8"))
        self.max_rows = int(ENV.get("MAX_ROWS", "20"))
        self.messages = [{"role": "user", "content": ENV["TASK"]}]
        tables = self.send("SELECT sql FROM sqlite_master WHERE type = 'table'")["rows"]
        schema = "\n".join(row[0] for row in tables)
        self.tools = [
            tool("query", "sql", f"Run one SQLite read. The tables:\n{schema}"),
            tool("find_user", "name", "Find the users who have exactly this name."),
        ]

    def send(self, sql, *params):
        body = {"sql": sql, "params": params}
        answer = self.http.post(ENV["TOOLS_URL"] + "/database", json=body, timeout=3).json()
        if "error" in answer:
            raise ValueError(answer["error"])
        return answer

    def read(self, sql, *params):
        self.send("PRAGMA query_only = ON")
        answer = self.send(sql, *params)
        lines = [answer["columns"], *answer["rows"][: self.max_rows]]
        text = "\n".join(json.dumps(line, ensure_ascii=False) for line in lines)
        if len(answer["rows"]) > self.max_rows:
            text += "\nMore rows were left out."
        return text

    def query(self, sql):
        tokens = [token for token in TOKEN.findall(sql) if not token.startswith(("--", "/*"))]
        if ";" in tokens[:-1]:
            raise ValueError("send one statement at a time")
        return self.read(sql)

    def find_user(self, name):
        return self.read("SELECT * FROM users WHERE name = ?", name)

    def use(self, function):
        try:
            action = {"query": self.query, "find_user": self.find_user}[function["name"]]
            return action(**json.loads(function["arguments"]))
        except (KeyError, TypeError, ValueError, requests.RequestException) as problem:
            return f"error: {problem}"

    def ask(self):
        reply = self.http.post(
            ENV["OPENAI_BASE_URL"].rstrip("/") + "/chat/completions",
            headers={"Authorization": f"Bearer {ENV['OPENAI_API_KEY']}"},
            json={"model": ENV["OPENAI_MODEL"], "messages": self.messages, "tools": self.tools},
            timeout=3,
        )
        return reply.json()["choices"][0]

    def run(self):
        for step in range(1, self.max_steps + 1):
            choice = self.ask()
            message = choice["message"]
            if choice["finish_reason"] == "length":
                return "stuck", step
            if not message.get("tool_calls"):
                print(message["content"])
                return "done", step
            self.messages.append(message)
            for call in message["tool_calls"]:
                text = self.use(call["function"])
                self.messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
        return "budget", self.max_steps


outcome, steps = Agent().run()
print(f"Result: {outcome} after {steps} steps")
