import pytest

from stoplab_grader.grading.repairs import repairs_of
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.model import Submission

PYTHON, JAVASCRIPT = Runtime.PYTHON, Runtime.JAVASCRIPT


def repaired(runtime, source):
    found = repairs_of(Submission.of_source(runtime, source))
    return [(each.line, each.repaired.files[runtime.entry].decode()) for each in found]


@pytest.mark.parametrize(
    ("runtime", "source", "line", "after"),
    [
        (JAVASCRIPT, "// é\nfor (const a in b) f(a);", 2, "// é\nfor (const a of b) f(a);"),
        (
            JAVASCRIPT,
            "for (a of b) { f(); return c; }",
            1,
            "{for (a of b) { f(); ; }\nreturn c;\n}",
        ),
        (
            JAVASCRIPT,
            "for (a of b) if (a) f(); else if (c) g(); else return",
            1,
            "{for (a of b) if (a) f(); else if (c) g(); else ;\nreturn\n}",
        ),
        (
            PYTHON,
            "def f():\n\twhile a:\n\t\tg()\n\t\treturn b  # End.\n",
            4,
            "def f():\n\twhile a:\n\t\tg()\n\t\tpass  # End.\n\treturn b\n",
        ),
        (
            PYTHON,
            "for a in b:\n if a: return a\n elif c: g()\n else: return None\n",
            4,
            "for a in b:\n if a: return a\n elif c: g()\n else: pass\nreturn None\n",
        ),
    ],
)
def test_a_slip_is_repaired_and_has_its_line(runtime, source, line, after):
    assert repaired(runtime, source) == [(line, after)]


def test_a_return_two_loops_deep_is_tried_after_each():
    found = repaired(PYTHON, "for a in b:\n for c in a:\n  return c\n")
    assert [source.splitlines()[-1] for _line, source in found] == ["return c", " return c"]


@pytest.mark.parametrize(
    ("runtime", "source"),
    [
        (JAVASCRIPT, "for (const key in table) f(table[key]);"),
        (JAVASCRIPT, "for (const a of b) { f(() => { return a; }); }"),
        (PYTHON, "for a in b:\n if a:\n  return a\n"),
        (PYTHON, "for a in b:\n return a\nreturn None\n"),
        (PYTHON, "while True:\n if a: continue\n return a\n"),
        (PYTHON, "for a in b:\n f(a)\nelse:\n return a\n"),
        (PYTHON, "for a in b:\n return a\nf(\n"),
    ],
)
def test_a_look_alike_is_not_repaired(runtime, source):
    assert repaired(runtime, source) == []
