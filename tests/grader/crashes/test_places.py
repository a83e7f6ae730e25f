"""A crash's files and lines, as data."""

import pytest

from tests.crashing import diagnosis_of

CALLS_PY = "from shop import till\n\ntill.pay()\n"
CALLS_JS = "const till = require('./shop/till.js');\n\ntill.pay();\n"
node = pytest.mark.node


@pytest.mark.parametrize(
    ("files", "places"),
    [
        (
            {"agent.py": CALLS_PY, "shop/till.py": "import json\ndef pay(): json.loads('no')\n"},
            [("agent.py", 3), ("shop/till.py", 2)],
        ),
        ({"agent.py": "print()\nif True\n    pass\n"}, [("agent.py", 2)]),
        (
            {"agent.py": CALLS_PY, "shop/till.py": "\ndef (:\n"},
            [("agent.py", 1), ("shop/till.py", 2)],
        ),
        ({"agent.py": "def f():\n    f()\nf()\n"}, [("agent.py", 3), ("agent.py", 2)]),
        ({"agent.py": "\nexec(compile('1 / 0', 'gone.py', 'exec'))\n"}, [("agent.py", 2)]),
        pytest.param(
            {"agent.js": CALLS_JS, "shop/till.js": "\nexports.pay = () => JSON.parse('no');\n"},
            [("agent.js", 3), ("shop/till.js", 2)],
            marks=node,
        ),
        pytest.param({"agent.js": "let a;\nif (a {}\n"}, [("agent.js", 2)], marks=node),
        pytest.param({"agent.mjs": "let a;\n\nlet a;\n"}, [("agent.mjs", 3)], marks=node),
        pytest.param({"agent.mjs": "await 1;\nnull.a;\n"}, [("agent.mjs", 2)], marks=node),
    ],
)
def test_a_crash_lists_the_learners_own_lines_with_the_innermost_last(tmp_path, files, places):
    diagnosis = diagnosis_of(tmp_path, files)
    assert [(place.file, place.line) for place in diagnosis.places] == places
    assert all(f'File "{file}", line {line}' in diagnosis.traceback for file, line in places)
