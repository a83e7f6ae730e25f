"""A module of two steps and three cases, for tests of the engine that need no real lesson."""

import textwrap
from dataclasses import replace

FILES = {
    "module.toml": """
        format = 1
        position = 1
        minutes = 5
        steps = ["ask", "echo"]
        given = ["ask"]
        title = { en = "Echo", es = "Eco" }
        goal = { en = "Repeat the model.", es = "Repite al modelo." }
    """,
    "checks.py": """
        from stoplab_grader.authoring import *

        def says(word, *expect):
            return Case(word, Scenario(rules=(Rule(text=word),)), expect)

        @check(step="ask", points=1, en="It calls", es="Llama")
        def calls(seed):
            yield says("done", calls_the_model())

        @check(step="echo", points=2, en="It repeats", es="Repite")
        def repeats(seed):
            return (says(outcome.value, ends_with(outcome, 0)) for outcome in Outcome)
    """,
    "solution/agent.py": """
        import json, os, urllib.request
        body = json.dumps({"model": "lab", "messages": [{"role": "user", "content": "Hi"}]})
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        headers = {"Authorization": "Bearer lab", "Content-Type": "application/json"}
        request = urllib.request.Request(url, body.encode(), headers)
        # STEP ask
        reply = json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"]
        # END
        # STEP echo
        print(f"Result: {reply} after 0 steps")
        # END
    """,
    "mistakes.toml": """
        [[mistakes]]
        id = "always-done"
        message = { en = "You always say done.", es = "Siempre dices terminado." }
        edits = [{ old = "{reply}", new = "done" }]
    """,
    "signatures.json": '{"always-done": ["repeats: ok | done 0 | done 0"]}',
    "lesson.en.md": "Hello.\n## Ask <!-- ask -->\nAsk it.\n## Echo <!-- echo -->\nSay it.\n",
    "lesson.es.md": "Hola.\n## Pide <!-- ask -->\nPídelo.\n## Eco <!-- echo -->\nDilo.\n",
    "hints.en.md": "## Ask <!-- ask -->\nOne.\n\n---\n\nTwo.\n## Echo <!-- echo -->\nThree.\n",
    "hints.es.md": "## Pide <!-- ask -->\nUno.\n\n---\n\nDos.\n## Eco <!-- echo -->\nTres.\n",
    "teacher.en.md": "Five minutes.",
    "teacher.es.md": "Cinco minutos.",
}


WORTH_MORE = ("checks.py", "points=2", "points=8")
TYPO = ("checks.py", "from stoplab", "form stoplab")
RENAMED_STEP = (
    ("module.toml", '"echo"', '"repeat"'),
    ("checks.py", 'step="echo"', 'step="repeat"'),
    ("solution/agent.py", "STEP echo", "STEP repeat"),
    *((file, "!-- echo", "!-- repeat") for file in FILES if file.startswith(("lesson", "hints"))),
)


def write_tiny(course_folder, *edits, name="echo"):
    """Write the module. Each edit is a file's name, a text in it, and that text's replacement."""
    files = {file: textwrap.dedent(text).lstrip("\n") for file, text in FILES.items()}
    for file, old, new in edits:
        assert old in files.get(file, "")
        files[file] = files.get(file, "").replace(old, new)
    for file, text in files.items():
        path = course_folder / name / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return course_folder


def with_checks(module, *ids):
    """Return a real module with only its gate and these checks, which is quicker to grade."""
    checks = {check.id: check for check in module.checks}
    return replace(module, checks=(module.checks[0], *(checks[name] for name in ids)))


SEVERAL_FILES = (
    ("module.toml", "given", 'files = ["run.py", "lib/words.py"]\ncopies.first = "lib"\ngiven'),
    ("solution/run.py", "", "from lib.words import RESULT\nprint(RESULT)\n"),
    ("solution/lib/words.py", "", "# STEP echo\nRESULT = 1\n# BEFORE RESULT = 0\n# END\n"),
)
"""These edits give the module a main file of its own, another file, and a copy of that."""

RULES = "## Rules <!-- rules -->\n- Call it. <!-- call --> Say `a. b` back. <!-- repeat -->\n"
IN_FORMAT_2 = (
    ("module.toml", "format = 1", "format = 2"),
    ("lesson.en.md", "Say it.\n", f"Say it.\n{RULES}- Stop. <!-- stops -->\n\nAll else is free.\n"),
    ("lesson.es.md", "Dilo.\n", f"Dilo.\n{RULES}- Para. <!-- stops -->\n"),
    ("checks.py", "points=1,", 'points=1, rules=["call"],'),
    ("checks.py", "points=2,", 'points=2, rules=["repeat", "stops"],'),
    (
        "mistakes.toml",
        "edits =",
        "fails = { 'stuck|budget' = 'done 0' }\npasses = ['done']\nedits =",
    ),
)
"""These edits give the module rules, and its mistake a claim."""
