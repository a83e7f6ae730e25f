import pytest

from tests.crashing import assert_explained, diagnosis_of

FENCE = "`" * 3
OPENING, CLOSING = "\u201c", "\u201d"
BOTH = [
    (f"a = 1\nb = {OPENING}x{CLOSING}", 2, f"{OPENING} is a curly quote, and code needs straight"),
    (f'a = 1\nb = "x{CLOSING}', 2, f"{CLOSING} is a curly quote"),
    ("a = \u2018x\u2019", 1, "type ' in place"),
    (f"a = '{OPENING}x{CLOSING}'\nb = 2 \u2013 1", 2, "type `-` in its place"),
    ("a = \uff081)", 1, "type `(` in its place"),
    ("a = 1 ✅", 1, "only inside a text or a comment"),
    ("a = 1\nb =\u200b 2", 2, "invisible character (U+200B) at column 4"),
    ("a = 1\nb = a\u2060", 2, "(U+2060)"),
    ("a = 1\nb = a\u200d", 2, "(U+200D)"),
    ("a = 1\nb = a\u3164", 2, "(U+3164)"),
    (f"{FENCE}python\na = 1\n{FENCE}\n", 1, "is a fence"),
    (f"a = 1;\n{FENCE}\n", 2, "is a fence"),
    (f"a = 1;\n{FENCE}\nAnd then:\n{FENCE}js\nb = 2", 2, "is a fence"),
    (f"Here's the code:\n\n{FENCE}js\na = 1\n{FENCE}\nEnjoy!", 3, "is a fence"),
    (f"{FENCE}python title='agent.py'\na = 1\n{FENCE}", 1, "is a fence"),
    (f"a = 1\nb = 2;{FENCE}", 2, "is a fence"),
    ("%load_ext dotenv", 1, "for a terminal or a notebook"),
    ("Here is the corrected code:\na = 1", 1, "is a sentence"),
    ("a = 1;\nEste código pide un plan.", 2, "is a sentence"),
    ("python\na = 1", 1, "is a label"),
    ("Copy code\na = 1", 1, "is a label"),
    (">>> a = 1\n>>> a\n1", 1, "prompt of an interactive session"),
    ("1 a = 1\n2 b = 2", 1, "Line numbers"),
    ("a = 1;\n 9. b = 2\n10. c = 3", 2, "Line numbers"),
    ("pip install openai\na = 1", 1, "command to install"),
    ("a = 1;\n!pip install openai", 2, "command to install"),
    ("%pip install -q openai", 1, "command to install"),
    ("npm install dotenv", 1, "command to install"),
    ("%%writefile agent.py\na = 1", 1, "for a terminal or a notebook"),
    ("a = &quot;x&quot;", 1, "web page's codes"),
]
PYTHON = [
    (f'"""An agent.{CLOSING * 3}\na = 1', 1, "is a curly quote"),
    ("if 1:\n\u00a0\u00a0a = 1", 2, "(U+00A0) at column 1"),
    ("a =\u20031", 1, "(U+2003)"),
    ("a = {'k': 1}\na['k\u200b']", 2, "(U+200B)"),
    ("1\ndef f():\n2\n    pass\n3\n", 3, "Line numbers"),
    ("def f():\n\ta = 1\n    b = 2\n    c = 3", 2, "with a tab"),
    ("def f():\n    a = 1\n\tb = 2\n    c = 3", 3, "with a tab"),
    ("def f():\n    if 1:\n\ta = 1\n        b = 2", 3, "with a tab"),
    ("def f():\n\ta = 1\n\tb = 2\n    c = 3\n\td = 4", 4, "indented with spaces"),
]
# Each has something that looks pasted, and crashes for another reason.
INNOCENT = [
    ("agent.py", "If step is None:\n    pass", 1, "cannot read this line"),
    ("agent.js", f"const a = `Use\n{FENCE}json\n[]\n{FENCE}\n`;", 2, "put a backslash"),
    ("agent.py", f"# {OPENING}a{CLOSING}\u00a0\nprint('{OPENING}\u200b', nope)", 2, "`nope`"),
    ("agent.py", f'print("say {OPENING}hi{CLOSING})', 1, "never ends"),
    ("agent.py", "print('it\u2019s fine)", 1, "never ends"),
    ("agent.py", f'a = """\n{FENCE}json\n>>> 1\n{FENCE}\n"""\nif a\n    pass', 6, "a colon"),
    ("agent.py", "a = {\n1: 'a'\n2: 'b'\n}", 2, "comma"),
    ("agent.py", "def f():\n\treturn 1\ndef g():\n    a = 1\n      b = 2", 5, "line up"),
    ("agent.py", "def f():\n    a = [\n\t1]\n      b = 2", 4, "line up"),
    ("agent.py", "def f():\n\tif 1:\n\ta = 1", 3, "indented further"),
    ("agent.js", f"const a = '{OPENING}'; @ // {CLOSING}", 1, "cannot read this line"),
    ("agent.js", f"/*\n{FENCE}\n*/\nconst a = 1;\na();", 5, "`a` is not a function"),
    ("agent.js", f"const a =\u00a0/{FENCE}/;\nnope;", 2, "`nope`"),
]


def named(file, cases):
    marks = [pytest.mark.node] if file.endswith(".js") else []
    return [pytest.param(file, *case, marks=marks) for case in cases]


@pytest.mark.parametrize(
    ("file", "source", "line", "words"), named("agent.py", BOTH + PYTHON) + named("agent.js", BOTH)
)
def test_what_pasting_left_is_named_at_its_own_line(tmp_path, file, source, line, words):
    assert_explained(diagnosis_of(tmp_path, {file: source}), file, source, line, words)


@pytest.mark.parametrize(
    ("file", "source", "line", "words"), [named(file, [case])[0] for file, *case in INNOCENT]
)
def test_what_only_looks_pasted_is_not_blamed(tmp_path, file, source, line, words):
    assert_explained(diagnosis_of(tmp_path, {file: source}), file, source, line, words)
