"""A program that is forked from the runner behaves as one that is started afresh."""

import re

import pytest

from stoplab_ai.scenario import Scenario
from stoplab_grader.limits import Limits
from stoplab_grader.sandbox.program import Program
from stoplab_grader.submission.model import Submission
from stoplab_grader.trace import Ending

PROGRAMS = {
    "names": "import sys\n"
    "print(__name__, __file__, __spec__, sys.argv, sys.path[0], sys.stdin.read())",
    "exit-code": "raise SystemExit(260)",
    "exit-text": "import sys; sys.exit('Gave up')",
    "exit-builtin": "exit()",
    "crash": "import json\ndef f():\n    json.loads('x')\nf()",
    "hook": "import sys\nsys.excepthook = lambda *e: print('hook')\n1 / 0",
    "interrupt": "raise KeyboardInterrupt",
    "syntax": "import json\nprint('a'",
    "missing": "import json, flask_of_tea",
    "threads": "import atexit, threading\natexit.register(print, 'last')\n"
    "threading.Timer(0.05, print, ['late']).start()\n"
    "threading.Thread(target=threading.Event().wait, daemon=True).start()",
    "pool": "import multiprocessing\ndef f(n): return n * n\nif __name__ == '__main__':\n"
    "    with multiprocessing.Pool(1) as p: print(p.map(f, [3]))",
    "asyncio": "import asyncio\nasync def f(): print(await asyncio.to_thread(str, 1))\n"
    "asyncio.run(f())",
    "rewrapped": "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer)\nprint('ñ')",
    "destructor": "class A:\n    def __del__(self): print('gone')\na = A()",
    "submodule": "import urllib\nurllib.request.urlopen",
    "late-import": "import os\nos.environ['TZ'] = 'UTC-3'\nimport zoneinfo, tempfile\n"
    "print(tempfile.gettempdir())",
    "warning": "print(1 is 1)",
    "warmed-up": "import os, threading, urllib.request\n"
    "print(threading.Thread().name, threading.active_count(), len(os.listdir('/dev/fd')))",
    "proxy": "import os, urllib.request\nos.environ['http_proxy'] = 'http://127.0.0.1:1'\n"
    "urllib.request.urlopen(os.environ['AI_URL'])",
    "own-module": "import helper, json\nprint(helper.json is json)",
    "shadowing": "import random\nprint(random.mine)",
}
BESIDE = {"own-module": {"helper.py": b"import json"}, "shadowing": {"random.py": b"mine = 1"}}


def behaviour(sandbox, files, *, warm):
    submission = Submission(entry="agent.py", files=files)
    with Program(submission, sandbox, Limits(seconds=60), warm=warm) as program:
        # A later fork is made ahead of its run, and the first is not.
        trace = [program.run(Scenario()) for _run in range(1 + warm)][-1]
    printed = (re.sub(r"stoplab-\w+", "", trace.printed(s)) for s in ("stdout", "stderr"))
    return (*printed, trace.exit_code, trace.ending)


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_fork_does_what_a_fresh_start_does(sandbox, name):
    files = {"agent.py": PROGRAMS[name].encode(), **BESIDE.get(name, {})}
    fresh = behaviour(sandbox, files, warm=False)
    assert fresh[-1] is Ending.EXITED
    assert behaviour(sandbox, files, warm=True) == fresh


def test_a_warm_run_is_really_a_fork_of_the_runner(sandbox):
    files = {"agent.py": b"import sys; print('-c' in sys.orig_argv)"}
    assert [behaviour(sandbox, files, warm=warm)[0] for warm in (True, False)] == [
        "True\n",
        "False\n",
    ]


def test_forks_share_no_chance_and_no_changes(sandbox):
    source = b"import json, random\nprint(random.random(), hasattr(json, 'a'))\njson.a = 1"
    with Program(Submission(entry="a.py", files={"a.py": source}), sandbox, Limits()) as program:
        first, second = (program.run(Scenario()).lines[0].split() for _run in range(2))
    assert first[0] != second[0]
    assert first[1] == second[1] == "False"
