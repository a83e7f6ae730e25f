"""A program that is forked from the runner behaves as one that is started afresh."""

import re

import pytest

from stoplab_ai.scenario import Scenario
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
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
    "late-library": "import sys\nprint('httpx' in sys.modules)\ndef f():\n"
    "    import httpx, dotenv\n    print(httpx.URL('http://a'), dotenv.load_dotenv())\nf()",
    "warning": "print(1 is 1)",
    "warmed-up": "import os, threading, urllib.request\n"
    "print(threading.Thread().name, threading.active_count(), len(os.listdir('/dev/fd')))",
    "proxy": "import os, urllib.request\nos.environ['http_proxy'] = 'http://127.0.0.1:1'\n"
    "urllib.request.urlopen(os.environ['AI_URL'])",
    "own-module": "import helper, json\nprint(helper.json is json)",
    "shadowing": "import random\nprint(random.mine)",
    "shadowing-from-a-folder": "import sys\nsys.path.insert(0, 'lib')\nimport json\njson.mine",
    "own-package": "import mine\nimport urllib.parse",
    "flags": "import sys\nprint(sys.flags, sys.path, sys.stdout.write_through, sys._xoptions)",
    "set-order": "print(set('the quick brown fox jumps over a lazy dog'.split()), hash('a'))",
    "seeded": "import random\nrandom.seed(1)\nprint(random.random())",
    "found": "import importlib.util\nprint(importlib.util.find_spec('json').origin)",
    "reloaded": "import importlib\nprint(importlib.reload(importlib.import_module('json')))",
}
BESIDE = {
    "own-module": {"helper.py": b"import json"},
    "shadowing": {"random.py": b"mine = 1"},
    "shadowing-from-a-folder": {"lib/json.py": b"mine = 1"},
    "own-package": {"mine/__init__.py": b"import urllib\nurllib.parse"},
}
SUBMODULES = """
    urllib.parse urllib.request urllib.error http.client importlib.util importlib.machinery
    concurrent.futures email.utils collections.abc logging.handlers xml.dom json.decoder os.path
    encodings.idna ctypes.util
"""
# This prints every module that is loaded, and every submodule that can be reached from its package.
LOADED = """
print(sorted(sys.modules), sorted(
    f"{name}.{key}" for name, module in list(sys.modules.items())
    for key, value in list(vars(module).items())
    if type(value) is type(sys) and value.__name__ == f"{name}.{key}"
))
"""
REQUESTS = {
    "urllib.request": "urllib.request.urlopen(urllib.request.Request(url, data, key)).read()",
    "requests": "requests.post(url, data, headers=key).json()",
    "httpx": "httpx.post(url, content=data, headers=key).json()",
    "openai": "openai.OpenAI().chat.completions.create(**body)",
}
REQUEST_PARTS = """
url, key = os.environ["OPENAI_BASE_URL"] + "/chat/completions", {"Authorization": "Bearer lab"}
body = {"model": "lab", "messages": [{"role": "user", "content": "Hi"}]}
data = json.dumps(body).encode()
"""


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


def assert_same_as_fresh(sandbox, source):
    files = {"agent.py": source.encode()}
    fresh = behaviour(sandbox, files, warm=False)
    assert behaviour(sandbox, files, warm=True) == fresh
    return fresh


@pytest.mark.parametrize("name", SUBMODULES.split())
def test_a_submodule_that_was_not_imported_is_there_only_if_python_would_have_it(name):
    assert_same_as_fresh(ProcessSandbox(), f"import {name.partition('.')[0]}\nprint({name})")


@pytest.mark.slow
@pytest.mark.parametrize("opening", ["", "import urllib.request\n"])
def test_each_later_import_brings_the_modules_that_it_would_in_a_fresh_start(sandbox, opening):
    names = ["re", "json", "ctypes", "socket", "shutil", "tempfile", "pathlib", *SUBMODULES.split()]
    source = f"{opening}import sys{LOADED}" + "".join(f"import {name}{LOADED}" for name in names)
    assert assert_same_as_fresh(sandbox, source)[2] == 0


@pytest.mark.slow
@pytest.mark.parametrize("library", REQUESTS)
def test_what_a_first_request_loads_is_there_after_it_and_not_before(sandbox, library):
    source = f"import json, os, sys, {library}{REQUEST_PARTS}{LOADED}{REQUESTS[library]}{LOADED}"
    assert assert_same_as_fresh(sandbox, source)[2] == 0


def test_a_set_has_the_same_order_in_every_sandbox(sandbox):
    written = "print(list({'GET', 'error', 'drop', 'token'}), list({'city', 'POST', 'sql'}))"
    files = {"agent.py": f"{PROGRAMS['set-order']}\n{written}".encode()}
    assert behaviour(sandbox, files, warm=True) == behaviour(ProcessSandbox(), files, warm=True)


@pytest.mark.parametrize("opening", ["", "pass\n"])
def test_no_two_runs_draw_the_same_key(sandbox, opening):
    source = (
        f"{opening}import random, secrets, tempfile, uuid\n"
        "print(random.random(), secrets.token_hex(), uuid.uuid4(), tempfile.mktemp())"
    )
    with Program(Submission.of_source(Runtime.PYTHON, source), sandbox, Limits()) as program:
        keys = [key for _run in range(3) for key in program.run(Scenario()).lines[0].split()]
    assert len(set(keys)) == 12


def test_a_warm_run_is_really_a_fork_of_the_runner(sandbox):
    files = {"agent.py": b"import sys; print('-c' in sys.orig_argv)"}
    assert [behaviour(sandbox, files, warm=warm)[0] for warm in (True, False)] == [
        "True\n",
        "False\n",
    ]


def test_a_library_that_is_imported_late_is_loaded_only_once(sandbox):
    loads = (
        b"import sys\nsys.addaudithook(lambda name, _: name == 'marshal.loads' and print(name))\n"
    )
    assert "marshal" in behaviour(sandbox, {"agent.py": loads + b"import httpx"}, warm=False)[0]
    assert "marshal" not in behaviour(sandbox, {"agent.py": loads + b"import httpx"}, warm=True)[0]


def test_forks_share_no_chance_and_no_changes(sandbox):
    source = b"import json, random\nprint(random.random(), hasattr(json, 'a'))\njson.a = 1"
    with Program(Submission(entry="a.py", files={"a.py": source}), sandbox, Limits()) as program:
        first, second = (program.run(Scenario()).lines[0].split() for _run in range(2))
    assert first[0] != second[0]
    assert first[1] == second[1] == "False"
