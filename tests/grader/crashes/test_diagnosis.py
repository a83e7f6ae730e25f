import io
import json
import zipfile

import pytest

from stoplab_grader.checks.endings import bad_ending
from stoplab_grader.crashes.diagnosis import diagnose, typing_note, without_stack
from stoplab_grader.trace import Printed, Trace

from tests.crashing import assert_explained, diagnosis_of, trace_of

GROUP = """import asyncio, json
async def ask():
    json.loads("no")
async def inner():
    async with asyncio.TaskGroup() as group:
        group.create_task(ask())
async def main():
    async with asyncio.TaskGroup() as group:
        group.create_task(inner())
asyncio.run(main())
"""
RESULT = "console.log('Result: done after 1 step');"
READLINE = "const lines = require('readline').createInterface({ input: process.stdin });"


def javascript(*values):
    return pytest.param(*values, marks=pytest.mark.node)


def word_document():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as document:
        document.writestr("word/document.xml", "<w:t>print(1)</w:t>")
    return data.getvalue()


@pytest.mark.parametrize(
    ("file", "source", "line", "words"),
    [
        ("agent.py", GROUP, 3, "not valid JSON"),
        ("agent.py", "import asyncio\nasync def f():\n    [][0]\nasyncio.run(f())", 3, "no item"),
        ("agent.py", "try:\n    int('a')\nexcept ValueError:\n    {}['b']", 4, "key `'b'`"),
        ("agent.py", "try:\n    [][0]\nfinally:\n    input('Press Enter')", 2, "no item"),
        ("agent.py", "raise KeyError('stuck')", 1, "raises this error itself"),
        ("agent.py", "import math\nmath.exp(1e9)", 2, "the error `OverflowError: math range"),
        ("agent.py", "import traceback\ntry: 1 / 0\nexcept: traceback.print_exc()", 2, "by zero"),
        javascript("agent.js", "let a;\nthrow new Error('HTTP 500');", 2, "raises this error"),
        javascript("agent.js", "let a;\nthrow 'stuck';", 2, "raises this error"),
        javascript("agent.js", "new Array(-1);", 1, "the error `RangeError: Invalid array"),
        javascript("agent.js", "(async () => {\n  nope;\n})().catch(console.error);", 2, "`nope`"),
        javascript("my agent.mjs", "await 1;\nnope;", 2, "`nope`"),
    ],
)
def test_the_error_that_matters_is_found_however_it_is_wrapped(tmp_path, file, source, line, words):
    assert_explained(diagnosis_of(tmp_path, {file: source}), file, source, line, words)


def test_a_traceback_has_the_learners_calls_in_order_and_then_the_error(tmp_path):
    files = {"agent.py": "from my import tools\ntools.run()", "my/tools.py": "def run():\n  {}[1]"}
    assert diagnosis_of(tmp_path, files).traceback.splitlines() == [
        'File "agent.py", line 2',
        "    tools.run()",
        'File "my/tools.py", line 2, in run',
        "    {}[1]",
        "KeyError: 1",
    ]


@pytest.mark.parametrize("file", ["agent.py", javascript("agent.js")])
@pytest.mark.parametrize(
    ("data", "kind"),
    [
        ("{\\rtf1\\ansi import json\\\n}", "a rich text document"),
        ("<!DOCTYPE html>\n<pre>print(1)</pre>", "a web page"),
        (json.dumps({"cells": [{"cell_type": "code"}]}, indent=1), "a notebook"),
        (json.dumps({"nbformat": 4, "cells": [{"cell_type": "code", "id": None}]}), "a notebook"),
        (word_document(), "a word processor's document"),
    ],
    ids=["rtf", "html", "notebook that runs", "notebook that crashes", "word"],
)
def test_a_document_with_a_programs_name_is_called_what_it_is(tmp_path, file, data, kind):
    assert diagnosis_of(tmp_path, {file: data}).advice.en.startswith(f"{file} is {kind}")


def test_an_error_that_was_printed_and_survived_is_no_crash(tmp_path):
    source = "import logging\ntry: 1 / 0\nexcept: logging.exception('a')\nlogging.error('went on')"
    assert diagnosis_of(tmp_path, {"agent.py": source}) is None


def test_what_a_program_printed_before_its_crash_stays_in_the_run(tmp_path):
    trace = trace_of(tmp_path, {"agent.py": "import sys\nprint('a', file=sys.stderr)\n1 / 0"})
    assert without_stack(trace).printed("stderr") == "a\n"


def test_a_program_that_a_signal_ended_gets_advice(tmp_path):
    diagnosis = diagnosis_of(tmp_path, {"agent.py": "import os\nos.kill(os.getpid(), 9)"})
    assert "ends a process" in diagnosis.advice.en


@pytest.mark.node
@pytest.mark.parametrize(
    "source",
    [
        f"{RESULT}\n{READLINE}\nlines.question('Press Enter', () => lines.close());",
        f"{READLINE}\nlines.on('close', () => {{ {RESULT} lines.question('', () => 0); }});",
        f"{RESULT}\nprocess.stdin.setRawMode(true);",
    ],
)
def test_node_may_wait_for_typing_after_its_result_line(tmp_path, source):
    trace, files = trace_of(tmp_path, {"agent.js": source}), {"agent.js": source.encode()}
    assert (bad_ending(trace), diagnose(trace, "agent.js", files)) == (None, None)
    assert "costs no points" in typing_note([trace], "agent.js", files).en


def test_another_crash_after_the_result_line_is_still_a_crash(tmp_path):
    source = "print('Result: done after 1 step')\nimport pickle\npickle.loads(b'')"
    assert bad_ending(trace_of(tmp_path, {"agent.py": source})).sign == "crash EOFError"


@pytest.mark.parametrize(
    "errors",
    [
        "Traceback (most recent call last):\n",
        '  File "agent.py", line 0\nSyntaxError: a\n',
        '  File "agent.py", line 999\nTabError: a\n',
        '  File "agent.py", line 1\nSyntaxError: invalid character (U+FFFFF)\n',
        "Node.js v20\n",
    ],
)
def test_a_stack_trace_that_a_program_made_up_still_gets_advice(errors):
    trace = Trace(events=(Printed(stream="stderr", text=errors),), exit_code=1)
    assert diagnose(trace, "agent.py", {"agent.py": b"if 1:\n\ta\n  b"}).advice.es


@pytest.mark.parametrize(
    ("last", "clause", "is_explained"),
    [("[][0]", "finally", True), ("sys.exit()", "finally", False), ("[][0]", "except", False)],
)
def test_a_closing_wait_does_not_hide_an_error_before_it(tmp_path, last, clause, is_explained):
    source = f"import sys\nprint('Result: done after 1 step')\ntry: {last}\n{clause}: input()"
    diagnosis = diagnosis_of(tmp_path, {"agent.py": source})
    assert bool(diagnosis and "line 3: There is no item" in diagnosis.advice.en) is is_explained


def test_an_import_error_does_not_show_the_librarys_path(tmp_path):
    diagnosis = diagnosis_of(tmp_path, {"agent.py": "from json import parse"})
    assert diagnosis.traceback.endswith("cannot import name 'parse' from 'json'")
