"""Which file is the main one. A folder on disk and an upload in a batch give the same answer."""

import json
from contextlib import ExitStack

import pytest

from stoplab.batch.layout import find_batch
from stoplab.batch.unpacking import unpack
from stoplab_grader.errors import InputError
from stoplab_grader.limits import MAX_FILE_BYTES
from stoplab_grader.submission.disk import read_program

from tests.lab.batch.downloads import notebook_of, write_folder, write_zip

LIBRARY = 'import os\n\ndef ask():\n    return os.environ["OPENAI_BASE_URL"]\n'
AGENT = LIBRARY + "\nprint(ask())\n"
OTHER = AGENT + "print(2)\n"
JS_LIBRARY = "export async function ask() {\n  await fetch(process.env.OPENAI_BASE_URL);\n}\n"
JS = JS_LIBRARY + "await ask();\n"
HELLO = 'def main():\n    print("Hello")\n\nif __name__ == "__main__":\n    main()\n'
PYTEST = 'import os\n\ndef test_it():\n    assert os.environ["OPENAI_BASE_URL"]\n'
LARGE = b"\xff" * (MAX_FILE_BYTES + 1)


@pytest.fixture(params=["disk", "batch"])
def read(request, tmp_path):
    """Return the choice, the names of the files that are sent, and the note on those left out."""

    def from_disk(files):
        choice, sent = read_program(write_folder(tmp_path, files))
        return choice, set(sent.files), sent.note

    def from_a_batch(files):
        files = {f"Ana_1_assignsubmission_file/{name}": text for name, text in files.items()}
        with ExitStack() as stack:
            [upload] = find_batch([write_zip(tmp_path / "all.zip", files)], (), stack).uploads
            found = unpack(upload, ())
        return found.choice, set(found.submission.files), found.note

    return from_disk if request.param == "disk" else from_a_batch


# The first file of each is the main one.
CLEAR = {
    "uv's stub": {"agente.py": AGENT, "main.py": HELLO, "pyproject.toml": ""},
    "a stub called agent": {"tarea.py": AGENT, "agent.py": "# TODO: call OpenAI\n"},
    "an empty agent above": {"src/bot.js": JS, "agent.js": ""},
    "settings above": {"src/agent.js": JS, "eslint.config.js": "", "gulpfile.js": "build()"},
    "a Django project": {"app/shop.py": AGENT, "manage.py": HELLO, "app/__init__.py": ""},
    "tests of any name": {"shop.py": AGENT, "pruebas.py": "import shop\n" + PYTEST},
    "unittest": {
        "shop.py": AGENT,
        "a.py": f"import shop\n{PYTEST}if __name__ == '__main__': unittest.main()",
    },
    "a script that tries it": {"shop.py": AGENT, "test_shop.py": "import shop\nprint(shop.ask())"},
    "a program called test": {"test.py": "import llm\nprint(llm.ask())", "llm.py": LIBRARY},
    "agent is a library": {"main.py": "from agent import ask\nprint(ask())", "agent.py": LIBRARY},
    "agent is a module": {"index.js": "import {ask} from './agent.js'", "agent.js": JS_LIBRARY},
    "agent runs by itself": {"agent.py": AGENT, "demo.py": "import agent"},
    "a package": {"run.py": "from shop import (\n  llm,\n)", "shop/llm.py": LIBRARY},
    "a star import": {"main.py": "from agent import *\nprint(ask())", "agent.py": LIBRARY},
    "a star import from a package": {"a.py": "from src.llm import *", "src/llm.py": LIBRARY},
    "a search path": {"a.py": "sys.path.append('lib')\nimport llm", "lib/llm.py": LIBRARY},
    "an import by name": {"a.py": "importlib.import_module('llm')", "llm.py": LIBRARY},
    "agent only sets things up": {
        "main.py": "import agent\nprint(agent.url)",
        "agent.py": LIBRARY + "url: str = ask()",
    },
    "agent only exports": {
        "index.js": "require('./agent')()",
        "agent.js": JS_LIBRARY.removeprefix("export ") + "module.exports = () => ask();",
    },
    "a library that is not used": {"tarea.py": AGENT, "llm.py": LIBRARY},
    "a README that quotes code": {"agent.py": HELLO, "README.txt": AGENT},
    "an accent in an import": {"a.py": "import conexión", "conexión.py": LIBRARY},
    "a syntax error": {"tarea.py": AGENT + "if True\n", "main.py": HELLO},
    "UTF-16": {"tarea.py": AGENT.encode("utf-16"), "main.py": HELLO},
    "capitals": {"Agent.PY": AGENT, "main.py": HELLO},
    "Notepad's ending": {"agent.js.txt": JS, "notes.txt": "I used OpenAI"},
    "Notepad's ending twice": {"a.py.txt": "import llm", "llm.py.txt": LIBRARY},
    "a number after the ending": {"agent.py (1)": AGENT},
    "a text file": {"tarea.txt": AGENT, "requirements.txt": "openai", "main.py": HELLO},
    "no ending": {"agent": AGENT, "LICENSE": "MIT"},
    "a notebook": {"Untitled0.ipynb": notebook_of("!pip install openai", AGENT), "main.py": HELLO},
    "an exported notebook": {"tarea.py": AGENT, "tarea.ipynb": notebook_of(OTHER)},
    "libraries without a venv": {"a.py": AGENT, "env/Lib/site-packages/openai/main.py": AGENT},
    "the same file twice": {"tarea.py": AGENT, "tarea (1).py": AGENT},
}


@pytest.mark.parametrize("kind", CLEAR)
def test_the_main_file_is_the_program_that_calls_the_model(read, kind):
    assert read(CLEAR[kind])[0].main.label == next(iter(CLEAR[kind]))


@pytest.mark.parametrize(
    "name",
    ["agent (1).py", "agent - copia.py", "agent_v2.py", "agent.py.txt", "old/agent.py", "main.py"],
)
def test_a_second_version_is_named_and_makes_a_0_doubtful(read, name):
    choice = read({"agent.py": AGENT, name: OTHER})[0]
    assert choice.main.label == "agent.py"
    assert name in choice.warning.en
    assert name in choice.doubt.en


@pytest.mark.parametrize(
    "beside",
    [{"agent (1).py": AGENT}, {"test_agent.py": PYTEST}, {"report.pdf": ""}, {"a.py": "N = 3"}],
)
def test_a_copy_a_test_a_report_or_a_constant_needs_no_word(read, beside):
    choice = read({"agent.py": AGENT} | beside)[0]
    assert (choice.warning, choice.doubt) == (None, None)


@pytest.mark.parametrize("text", [HELLO, ""])
@pytest.mark.parametrize("name", ["Omar.py", "Omar/work.docx"])
def test_what_may_be_somebody_elses_work_is_named(read, name, text):
    choice = read({"Lola/agent.py": AGENT, name: text})[0]
    assert name in choice.warning.en
    assert choice.doubt is None


@pytest.mark.parametrize(
    ("files", "other"),
    [
        ({"demo.py": "import shop", "shop.py": AGENT}, "shop.py"),
        ({"llm.py": LIBRARY, "shop.py": "form llm import ask"}, "shop.py"),
        ({"main.py": HELLO, "shop.py": "print(1)"}, "shop.py"),
    ],
)
def test_a_choice_on_weak_evidence_makes_a_0_doubtful(read, files, other):
    assert other in read(files)[0].doubt.en


@pytest.mark.parametrize(
    "files",
    [
        {"agent.py": HELLO, "tools.py": "def price(): pass"},
        {"agent.py": HELLO, "report.pdf": ""},
        {"agent.py": AGENT + "(", "llm.py": LIBRARY},
        {"agent.py": "import llm\nprint(1)", "llm.py": AGENT},
        {"tarea.py": "import openai\nprint(1)", "openai.py": AGENT},
    ],
)
def test_a_program_that_is_plainly_the_one_may_earn_0(read, files):
    choice = read(files)[0]
    assert (choice.main.label, choice.doubt) == (next(iter(files)), None)


@pytest.mark.parametrize("name", [".env.txt", "keys.env.txt", "env.txt"])
def test_keys_that_notepad_saved_are_not_sent(read, name):
    assert read({"agent.py": AGENT, name: "KEY=secret"})[1] == {"agent.py"}


UNCLEAR = {
    "a learner who got nowhere": {"Lola/agent.py": AGENT, "Omar/agent.py": ""},
    "a stub beside code in Markdown": {"main.py": HELLO, "tarea.md": f"```\n{AGENT}```"},
    "two versions": {"tarea.py": AGENT, "tarea_final.py": OTHER},
    "two languages": {"agent.py": AGENT, "agent.js": JS},
    "two learners' files": {"Lola.py": AGENT, "Omar.py": AGENT},
    "two learners' folders": {"Lola/agent.py": AGENT, "Omar/tarea.py": AGENT},
    "a file and a folder": {"Lola/agent.py": AGENT, "Omar.py": AGENT},
    "a stub beside an archive": {"main.py": HELLO, "work.rar": ""},
    "a stub beside a document": {"agent.py": "", "agent.docx": ""},
    "a stub beside TypeScript": {"index.js": "", "src/agent.ts": JS},
    "a stub beside a damaged notebook": {"main.py": HELLO, "work.ipynb": "{"},
    "only tests": {"test_agent.py": PYTEST, "conftest.py": ""},
    "only settings": {"vite.config.js": "", "setup.py": "setup()"},
    "an empty notebook": {"agent.ipynb": json.dumps({"cells": []})},
}


@pytest.mark.parametrize("kind", UNCLEAR)
def test_where_no_one_file_is_the_program_the_refusal_names_them_all(read, kind):
    with pytest.raises(InputError) as refusal:
        read(UNCLEAR[kind])
    assert [name for name in UNCLEAR[kind] if name not in str(refusal.value)] == []


@pytest.mark.parametrize(
    "extra",
    [
        {"demo.mkv": LARGE},
        {"weights": LARGE, "data/big.csv": LARGE},
        {f"photos/{number}.xyz": "" for number in range(150)},
        {f"{number}.bin": LARGE[1:] for number in range(5)},
    ],
    ids=["a video", "any large file", "many files", "too much together"],
)
def test_what_does_not_fit_and_is_not_used_is_left_out_with_a_note(read, extra):
    program = {"agent.py": "import llm\nopen('prices.json')", "llm.py": LIBRARY, "prices.json": ""}
    _choice, sent, note = read(program | extra)
    assert sent == set(program)
    assert min(extra) in note.en


def test_a_large_file_that_the_program_opens_is_not_left_out_silently(read):
    with pytest.raises(InputError, match=r"data/big\.csv is larger"):
        read({"agent.py": AGENT + "open('data/big.csv')", "data/big.csv": LARGE})


def test_a_notebook_is_sent_whatever_the_size_of_its_pictures(read):
    assert read({"a.ipynb": notebook_of(AGENT, output="x" * MAX_FILE_BYTES)})[1] == {"a.ipynb"}


def test_what_a_program_imports_from_a_higher_folder_is_sent(read):
    files = {"src/agent.js": "import '../lib/llm.js'", "lib/llm.js": JS_LIBRARY}
    assert read(files)[1] == set(files)
