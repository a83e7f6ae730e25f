import pytest

from tests.crashing import diagnosis_of

CAUGHT = "import json\ntry:\n    json.dumps(1)\nexcept Exception as error:\n    print(error)"


@pytest.mark.parametrize(
    ("program", "file", "text"),
    [
        ("import json\njson.dumps(1)", "json.py", "print('trying out json')"),
        ("import json\njson.dumps(1)", "json.py", "name = input()"),
        (CAUGHT, "json.py", ""),
        ("from openai import OpenAI", "openai.py", "from openai import OpenAI"),
        ("import requests\nrequests.post", "requests.py", "import requests\nr = requests.get"),
        ("from dotenv import load_dotenv", "dotenv.py", ""),
        ("import urllib.request", "http.py", "port = 1"),
        ("import urllib.request", "email/__init__.py", ""),
        ("import tempfile", "random.py", "dice = 4"),
        ("import tempfile", "random.py", "print(nope)"),
        ("import urllib.request", "string.py", ""),
        ("import asyncio", "token.py", "TOKEN = 'a'"),
        ("import logging\nimport asyncio", "selectors.py", ""),
        ("import requests", "idna.py", "1 / 0"),
    ],
)
def test_a_file_that_hides_a_library_is_named(tmp_path, program, file, text):
    advice = diagnosis_of(tmp_path, {"agent.py": program, file: text}).advice.en
    assert advice.startswith(f"Your {file.removesuffix('__init__.py')} hides the library")


def test_the_main_file_can_hide_a_library_too(tmp_path):
    diagnosis = diagnosis_of(tmp_path, {"random.py": "import random\nrandom.choice([1])"})
    assert diagnosis.advice.en.startswith("Your random.py hides")


@pytest.mark.parametrize(
    ("program", "file", "text", "words"),
    [
        ("import json\njson.loads('no')", "random.py", "", "not valid JSON"),
        ("import tools\ntools.run()", "tools.py", "", "`tools` has nothing called `run`"),
        ("import secrets\nsecrets.API_KYE", "secrets.py", "API_KEY = 1", "nothing called"),
        ("from secrets import KEY", "secrets.py", "KEY = nope", "secrets.py, line 1: The name"),
    ],
)
def test_a_file_that_did_no_harm_by_its_name_is_not_blamed(tmp_path, program, file, text, words):
    assert words in diagnosis_of(tmp_path, {"agent.py": program, file: text}).advice.en
