import pytest

from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.syntax import parse, walk
from stoplab_grader.verify.mutation_operators import changes_of


def mutated(runtime, source):
    nodes = walk(parse(runtime, source.encode()))
    return {c.applied_to(source.encode()).decode() for node in nodes for c in changes_of(node)}


@pytest.mark.parametrize(
    ("source", "mutants"),
    [
        ("x = a < b", ["x = a <= b", "x = a >= b"]),
        ("x = a not in b", ["x = a in b"]),
        ("x = a and b", ["x = a or b", "x = a", "x = b"]),
        ("x = not a", ["x = a"]),
        ("x = a if b else c", ["x = a if True else c", "x = a if False else c"]),
        ("x = [a for a in b if a]", [f"x = [a for a in b if {v}]" for v in (True, False)]),
        ("if a: f()", ["if True: f()", "if False: f()"]),
        ("x += a", ["x -= a", "x = a", "pass"]),
        ("x = min(a, b)", ["x = max(a, b)"]),
        ("x = 0.5", ["x = 1.5", "x = -0.5"]),
        ("x = a[0]", ["x = a[1]"]),
        ("x = True", ["x = False"]),
        ("x = a == 'é'", ["x = a != 'é'", "x = a == 'Xé'"]),
        ("x = a\nx = b", ["pass\nx = b", "x = a\npass"]),
        ("for a in b: break", ["for a in b: continue", "for a in b: pass"]),
        ("x = (a, b)", ["x = (a,)", "x = (b,)"]),
        ("x = {a, b, c}", ["x = {b, c}", "x = {a, c}", "x = {a, b}"]),
        ("try: pass\nexcept E as e: pass", ["try: pass\nexcept () as e: pass"]),
        ("try: pass\nexcept: pass", ["try: pass\nexcept (): pass"]),
        ("x = a.strip().lower()", ["x = a.strip()", "x = a.lower()"]),
        ("x = sorted(a)[:n]", ["x = sorted(a)", "x = a[:n]"]),
        ("x = f(a, timeout=2)", ["x = f(a)", "x = f(a, timeout=1)", "x = f(a, timeout=3)"]),
    ],
)
def test_python_is_changed_in_just_these_ways(source, mutants):
    assert mutated(Runtime.PYTHON, source) == set(mutants)


@pytest.mark.parametrize(
    ("source", "mutants"),
    [
        ("let x = a === 'b'", ["let x = a !== 'b'", "let x = a === 'Xb'"]),
        ("let x = a || !b", [f"let x = {v}" for v in ("a && !b", "a", "!b", "a || b")]),
        ("if (a) f();", ["if (true) f();", "if (false) f();"]),
        ("x++;", ["x--;", ";"]),
        ("let x = Math.max(a, b)", ["let x = Math.min(a, b)"]),
        ("let x = [a, b]", ["let x = [a]", "let x = [b]"]),
        ("let x = a.trim()", ["let x = a"]),
        ("let x = f({ a, b })", ["let x = f({ a })", "let x = f({ b })"]),
        ("try {} catch {}", ["try {} catch (error) { throw error;}"]),
        ("switch (a) { case b: break; }", ["switch (a) { case b: ; }"]),
    ],
)
def test_javascript_is_changed_in_just_these_ways(source, mutants):
    assert mutated(Runtime.JAVASCRIPT, source) == set(mutants)


@pytest.mark.parametrize(
    ("runtime", "source"),
    [
        (Runtime.PYTHON, "from a import (b, c)"),
        (Runtime.PYTHON, "def f(a: Literal[1, 'b']) -> int | None:\n 'Doc'\n return None"),
        (Runtime.PYTHON, "x = 'Two words' + a"),
        (Runtime.PYTHON, "x = int(os.environ.get('A', 5))"),
        (Runtime.PYTHON, "x = urlopen(a, timeout=60)"),
        (Runtime.PYTHON, "if __name__ == '__main__': main()"),
        (Runtime.JAVASCRIPT, "const x = Number(process.env.A ?? 5);"),
        (Runtime.JAVASCRIPT, "const x = fetch(a, { signal: AbortSignal.timeout(60000) });"),
    ],
)
def test_what_holds_no_rule_is_left_alone(runtime, source):
    assert mutated(runtime, source) == set()
