import pytest

from stoplab_grader.crashes.python_errors import PYTHON_ERRORS

from tests.crashing import assert_explained, diagnosis_of

OPEN = "import os, urllib.request\nurllib.request.urlopen"
# An entry's id, a program that crashes so, the line at fault, and words of the sentence.
CRASHES = [
    ("encoding", "x = 1\nprint('año')".encode("cp1252"), 2, "not saved as UTF-8"),
    ("else-if", "if 1:\n    pass\nelse if 2:\n    pass", 3, "write `elif`"),
    ("backslash", r"open('C:\Users')", 1, "write `/`"),
    ("other-syntax", "if 1 && 2:\n    pass", 1, "use `and`"),
    ("other-syntax", "used = 0\nused++", 2, "`+= 1`"),
    ("other-syntax", "// the plan", 1, "`#` for a comment"),
    ("syntax", "x = '&&' +* 2", 1, "cannot read this line"),
    ("load-for-loads", "import json\njson.load('[]')", 2, "write `json.loads`"),
    ("no-arguments", "import sys\nsys.argv[1]", 2, "no arguments"),
    ("missing-colon", "x = 1\nif x\n    pass", 2, "expects a colon"),
    ("unclosed-bracket", "print(len([1])\nx = 1", 1, "`(` on this line is never closed"),
    ("unmatched-bracket", "print(1))", 1, "`)` here has no opening"),
    ("unmatched-bracket", "print([1)", 1, "`)` here has no opening"),
    ("f-string", "print(f'{1')", 1, "this f-string"),
    ("unclosed-text", "print('a)", 1, "never ends"),
    ("missing-comma", "x = [1 2]", 1, "put a comma"),
    ("assignment", "if x = 1:\n    pass", 1, "write `==`"),
    ("print-statement", "print 'a'", 1, "needs brackets"),
    ("needs-async", "def f():\n    await g()", 2, "write `async`"),
    ("misplaced", "x = 1\nreturn x", 2, "`return` cannot be used here"),
    ("misplaced", "continue", 1, "`continue` cannot be used here"),
    ("missing-indent", "if 1:\npass", 2, "Line 1 ends with a colon"),
    ("wrong-indent", "x = 1\n  y = 2", 2, "line up"),
    ("wrong-indent", "if 1:\n    x = 1\n  y = 2", 3, "line up"),
    ("syntax", "x = 1 +* 2", 1, "cannot read this line"),
    ("notebook-only", "from google.colab import userdata", 1, "only in a notebook"),
    ("notebook-only", "get_ipython().system('ls')", 1, "only in a notebook"),
    ("other-language", "done = false", 1, "does not know `false`"),
    ("unknown-name", "used = 1\ndef f():\n    print(usde)\nf()", 3, "`usde` is not defined"),
    ("no-value-yet", "n = 0\ndef f():\n    n += 1\nf()", 3, "`n` has no value yet"),
    ("missing-module", "import flask_magic", 1, "no module `flask_magic`"),
    ("not-exported", "from json import parse", 1, "`json` has nothing called `parse`"),
    ("missing-submodule", "import urllib\nurllib.request", 2, "`import urllib.request`"),
    ("not-in-module", "import json\njson.parse", 2, "`json` has nothing called `parse`"),
    ("not-awaited", "async def f(): pass\nf()['a']", 2, "put `await`"),
    ("none", "x = print()\nx['a']", 2, "is `None`"),
    ("none", "import os\nos.getenv('NO') + '/v1'", 2, "is `None`"),
    ("dictionary-dot", "{}.choices", 1, 'write `["choices"]`'),
    ("no-attribute", "[].push(1)", 1, "`list` has no `.push`"),
    ("unset-variable", "import os\nos.environ['TASK']", 2, "variable `TASK` is not set"),
    ("missing-key", "{}['tool_calls']", 1, "key `'tool_calls'` is not there"),
    ("missing-key", "{}['{odd}']", 1, "key `'{odd}'` is not there"),
    ("index", "[][0]", 1, "no item at that position"),
    ("key-on-list", "x = []\nx['a']", 2, "by position"),
    ("key-on-text", "x = '{}'\nx['a']", 2, "`json.loads` first"),
    ("not-subscriptable", "len[0]", 1, "square brackets"),
    ("not-callable", "list = [1]\nlist('a')", 2, "`list` is called as if"),
    ("not-iterable", "for x in 3: pass", 1, "`int` has no items"),
    ("not-iterable", "n = 3\n1 in n", 2, "`int` has no items"),
    ("needs-bytes", f"{OPEN}(os.environ['URL'], 'text')", 2, "Bytes are needed"),
    ("mixed-types", "'Step ' + 1", 1, "do not go together"),
    ("mixed-types", "1 < '3'", 1, "do not go together"),
    ("arguments", "def ask(text): pass\nask()", 2, "give `ask` the arguments"),
    ("arguments", "class A:\n    def go(): pass\nA().go()", 3, "give `go` the arguments"),
    ("not-serialisable", "import json\njson.dumps({1})", 2, "of type `set`"),
    ("already-read", "import json\njson.loads({})", 2, "was given a `dict`"),
    ("unhashable", "{[1]}", 1, "`list` cannot be a key"),
    ("not-json", "import json\njson.loads('Sure!')", 2, "not valid JSON"),
    ("not-a-number", "int('three')", 1, "'three' cannot be read"),
    ("unpacking", "a, b = [1]", 1, "number of names"),
    ("not-found", "'a'.index('[')", 1, "with `in` first"),
    ("division", "1 / 0", 1, "divides by zero"),
    ("endless-calls", "def f():\n    f()\nf()", 2, "keeps calling itself"),
    ("typing", "task = input('Task?')", 1, "Take out input()"),
    ("dotenv-file", "open('.env')", 1, "sets the variables for you"),
    ("no-file", "open('plan.txt')", 1, "no file `plan.txt`"),
    (
        "disk-full",
        "from resource import *\nsetrlimit(RLIMIT_FSIZE, (0, 0))\nopen('a', 'wb', 0).write(b'a')",
        3,
        "16 MiB of files",
    ),
    ("sql", "import sqlite3\nsqlite3.connect('').execute('select * from a')", 2, "no such table"),
    ("http-status", f"{OPEN}(os.environ['URL'] + '/503')", 2, "error status 503"),
    ("bad-address", f"{OPEN}('None/chat')", 2, "not a whole URL"),
    ("no-server", f"{OPEN}(os.environ['CLOSED'])", 2, "OPENAI_BASE_URL"),
    ("timed-out", f"{OPEN}(os.environ['URL'] + '/slow', timeout=0.05)", 2, "not come in time"),
    ("dropped", f"{OPEN}(os.environ['URL'] + '/drop')", 2, "connection failed"),
]
REQUESTS = {
    "requests": "requests.get({}, timeout={}).raise_for_status()",
    "httpx": "httpx.get({}, timeout={}).raise_for_status()",
    "openai": "openai.OpenAI(base_url={}, timeout={}, api_key='a', max_retries=0).models.list()",
}


def test_every_entry_is_tried():
    tried = {crash[0] for crash in CRASHES} | {"circular-import", "old-openai"}
    assert tried == {entry.id for entry in PYTHON_ERRORS}


@pytest.mark.parametrize(
    ("source", "line", "words"), [pytest.param(*c[1:], id=c[0]) for c in CRASHES]
)
def test_a_crash_gets_its_sentence_and_the_learners_line(tmp_path, addresses, source, line, words):
    diagnosis = diagnosis_of(tmp_path, {"agent.py": source}, **addresses)
    assert_explained(diagnosis, "agent.py", source, line, words)


def test_files_that_import_each_other_are_told_so(tmp_path):
    files = {"agent.py": "import a", "a.py": "from b import y\nx = 1", "b.py": "from a import x"}
    diagnosis = diagnosis_of(tmp_path, files)
    assert diagnosis.advice.en.startswith("b.py, line 1: `a` is used before it has finished")
    assert str(tmp_path) not in diagnosis.traceback


@pytest.mark.slow
def test_an_old_tutorials_call_to_openai_is_given_its_new_form(tmp_path):
    source = "import openai\nopenai.ChatCompletion.create()"
    diagnosis = diagnosis_of(tmp_path, {"agent.py": source})
    assert_explained(diagnosis, "agent.py", source, 2, "chat.completions.create")


@pytest.mark.slow
@pytest.mark.parametrize("library", REQUESTS)
@pytest.mark.parametrize(
    ("address", "seconds", "words"),
    [
        ("os.environ['URL'] + '/401'", 30, "error status 401"),
        ("os.environ['URL'] + '/drop'", 30, "connection failed"),
        ("os.environ['URL'] + '/slow'", 0.05, "not come in time"),
        ("os.environ['CLOSED']", 30, "Nothing answers"),
        ("'None/chat'", 30, "not a whole URL"),
    ],
)
def test_each_http_library_is_explained_alike(
    tmp_path, addresses, library, address, seconds, words
):
    source = f"import os, {library}\n{REQUESTS[library].format(address, seconds)}"
    diagnosis = diagnosis_of(tmp_path, {"agent.py": source}, **addresses)
    assert_explained(diagnosis, "agent.py", source, 2, words)
