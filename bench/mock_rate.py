"""Measures how many requests a second `lab ai` and llmock answer. It needs wrk."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx

from bench.serving import serving

ROUNDS, SECONDS, CONNECTIONS = 3, 5, 16
WEATHER = {
    "name": "get_weather",
    "description": "Fetch the current weather for a city.",
    "parameters": {
        "type": "object",
        "properties": {"city": {"type": "string"}},
        "required": ["city"],
    },
}
REQUESTS: dict[str, dict[str, object]] = {
    "A plan": {"messages": [{"role": "user", "content": "Plan how to buy bread, milk and NAME."}]},
    "A tool call": {
        "messages": [{"role": "user", "content": "What is the weather in NAME?"}],
        "tools": [{"type": "function", "function": WEATHER}],
    },
}


def rate(url: str, request: dict[str, object]) -> float:
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(
            'wrk.method = "POST"\n'
            'wrk.headers["Authorization"] = "Bearer lab"\n'
            'wrk.headers["Content-Type"] = "application/json"\n'
            f"local body = [==[{json.dumps({'model': 'lab', **request})}]==]\n"
            # Each request names something else, so that no cache can answer it.
            "local function letter() return string.char(math.random(97, 122)) end\n"
            "function request()\n"
            '  local name = "L" .. ("-----"):gsub("-", letter)\n'
            '  return wrk.format(nil, nil, nil, (body:gsub("NAME", name)))\n'
            "end\n"
        )
        script.flush()
        options = ["-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}s", "-s", script.name]
        output = subprocess.check_output(["wrk", *options, f"{url}/v1/chat/completions"], text=True)
    found = re.search(r"Requests/sec:\s*([\d.]+)", output)
    if not found or "Non-2xx" in output or "Socket errors" in output:
        sys.exit(f"Not every request was answered:\n{output}")
    return float(found[1])


def main() -> None:
    with (
        serving(Path(sys.executable).with_name("lab"), "ai", "--port", "PORT") as ours,
        serving(sys.argv[1], "serve", "--log-level", "error", "--port", "PORT") as theirs,
    ):
        print("| Request | `lab ai` | llmock | Ratio |\n|---|---|---|---|")
        for name, request in REQUESTS.items():
            rounds = [(rate(ours, request), rate(theirs, request)) for _round in range(ROUNDS)]
            own, other = map(statistics.median, zip(*rounds, strict=True))
            print(f"| {name} | {own:,.0f} | {other:,.0f} | {own / other:.1f} |")
        if not httpx.get(f"{ours}/journal", trust_env=False).json()["calls"]:
            sys.exit("The journal was off.")


if __name__ == "__main__":
    main()
