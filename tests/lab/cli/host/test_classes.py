"""`lab class`."""

import json
from functools import partial

import pytest

from tests.labs import shell_without_docker


@pytest.fixture
def run(on_host):
    return partial(on_host, "class")


def test_a_preview_needs_no_lab_and_a_clash_is_a_wrong_call(tmp_path):
    shell = shell_without_docker(tmp_path)
    shown = shell.lab("class", "preview", "-", "--json", typed="Ana Gil <ANA@example.org>").stdout
    assert [(one["name"], one["email"]) for one in json.loads(shown)] == [
        ("Ana Gil", "ana@example.org")
    ]
    clash = "Ana <a@example.org>\nBen <a@example.org>"
    assert "a@example.org" in shell.lab("class", "preview", "-", typed=clash, status=2).stderr
    assert "lab up" in shell.lab("class", "list", status=2).stderr


def test_a_script_runs_a_class_from_its_roster_to_its_marks(run):
    run("create", "4B", "--zone", "madrid")
    run("import", "4b", "-", typed="Name,Email\nAna Gil,ana@example.org\nZorro,")
    run("assign", "4B", "echo", "--due", "2027-03-15", "--penalty", "10")
    assert "lose 10%" in run("assign", "4B", "echo", "--due", "2027-03-16").stdout
    run("set", "4B", "--only-assigned")
    assert "20 Mar 2027" in run("extend", "4B", "ana gil", "echo", "2027-03-20").stdout
    assert "Comment" in run("override", "4B", "Zorro", "echo", "1", status=2).stderr
    run("override", "4B", "ana@example.org", "echo", "1.5", "--comment", "Aloud")
    assert "0 of 0" in run("regrade", "4B", "echo").stdout
    assert "was applied" in run("regrade", "4B", "echo", "--apply").stdout
    run("comment", "4B", "ana gil", "echo", "Well argued")
    explained = run("explain", "4B", "ana gil", "echo").stdout
    assert explained.startswith("1.5 of 3\n  Owner set this mark by hand: Aloud\n")
    assert "Owner says: Well argued" in explained
    assert "from no mark to 1.5 of 3. · Aloud" in run("history", "4B", "ana gil").stdout
    assert (
        "Ana Gil  Echo: from 1.5 of 3 to no mark."
        in run("withdraw", "4B", "echo", "--dry-run").stdout
    )
    exported = run("export", "4B", "--format", "moodle", "--out-of", "10", "--lang", "es")
    assert exported.stdout.splitlines() == [
        "\ufeffDirección de correo,Nombre,Eco",
        "ana@example.org,Ana Gil,5",
    ]
    assert "Zorro" in exported.stderr
    shown = json.loads(run("show", "4B", "--json").stdout)
    assert (shown["zone"], shown["only_assigned"], bool(shown["code"])) == (
        "Europe/Madrid",
        True,
        True,
    )
    assert run("links", "4B").stdout.count("/link/") == 2
    run("delete", "4B", "Zorro", typed="yes\n", status=2)
    erased = run("delete", "4B", "Zorro", typed="zorro\n").stdout
    assert erased.startswith("Their account and all their files are erased")


def test_a_script_answers_questions_and_moves_merges_and_removes_learners(run, school):
    def learners(class_id):
        shown = json.loads(run("show", class_id, "--json").stdout)
        return [(one["name"], one["id_number"]) for one in shown["learners"]]

    assert "/link/" in run("instructor", "Inés").stdout
    run("create", "6A", "--zone", "GMT-5", status=2)
    run("create", "6A", "--zone", "Bogotá"), run("create", "6A", "--instructor", "inés")
    ours, hers = (line.split()[0] for line in run("list").stdout.splitlines() if "6A" in line)
    assert f"{ours}  6A (Owner)\n  {hers}  6A (Inés)" in run("show", "6A", status=2).stderr

    run("import", ours, "-", typed="Student number,Name\n1,Bea\n2,Carlos")
    run("remove", ours, "Bea")
    renumbered = "Student number,Name\n1,Abel\n2,Carlos Ruiz"
    refusal = run("import", ours, "-", typed=renumbered, status=2).stderr
    assert "Row 2: Abel, 1\n  --same 2 if it is Bea, 1; has left\n  --new 2" in refusal
    for wrong in (("--new", "two"), ("--new", "2-3", "--same", "3")):
        run("import", ours, "-", *wrong, typed=renumbered, status=2)
    run("import", ours, "-", "--new", "2", "--same", "3", typed=renumbered)
    assert learners(ours) == [("Abel", "1"), ("Carlos Ruiz", "2")]

    run("merge", ours, "Abel", "Bea"), run("unlink", ours, "Abel"), run("readmit", ours, "Bea")
    run("edit", ours, "Bea", "--id-number", "3"), run("move", ours, "Abel", hers)
    assert (learners(ours), learners(hers)) == (
        [("Bea", "3"), ("Carlos Ruiz", "2")],
        [("Abel", "1")],
    )

    run("staff", ours, "Inés", "substitute", status=2)
    assert (
        "Substitute until"
        in run("staff", ours, "Inés", "substitute", "--until", "2099-06-30").stdout
    )
    assert "Owner: from Teacher to no role" in run("hand-over", ours, "Inés").stdout
    school.edit(name="own")
    assert "anyone can read it" in run("publish", "own").stdout
    assert "Accounts kept: 1" in run("delete", ours, "--yes").stdout


def test_a_setting_that_is_not_given_stays_as_it_was(run):
    def settings():
        shown = json.loads(run("show", class_id, "--json").stdout)
        return shown["name"], shown["zone"], shown["only_assigned"], bool(shown["code"])

    class_id = json.loads(run("create", "4B", "--zone", "madrid", "--json").stdout)["id"]
    run("set", class_id, "--only-assigned", "--no-code")
    run("set", class_id, "--name", "5B", "--zone", "")
    assert settings() == ("5B", "Europe/Madrid", True, False)
    run("set", class_id, "--all-modules", "--code")
    assert settings() == ("5B", "Europe/Madrid", False, True)


def test_a_script_assigns_to_several_classes_and_ends_their_year(run, tmp_path):
    def shown(name):
        return json.loads(run("show", name, "--json").stdout)

    run("create", "4A"), run("create", "4B")
    run("set", "4B", "--out-of", "20", "--missing", "exempt"), run("set", "4B", "--no-code")
    terms = ("--due", "2099-03-02", "--weight", "2", "--period", "Spring", "--solution")
    run("assign", "4A", "echo", *terms, "--no-practice", "--also", "4B")
    run("assign", "4B", "echo", "--penalty", "5", "--no-solution")
    assert "Their labs close" not in run("archive", "4B").stdout
    assert "4B" not in run("list").stdout
    assert "4B" in run("list", "--archived").stdout
    assert "4B is archived" in run("assign", "4B", "echo", status=2).stderr
    assert "1 Mar 2100" in run("copy", "4B", "4B", "--dry-run").stdout
    run("copy", "4B", "4B", "--starts", "2099-09-01")
    new = shown("4B")
    assert (new["is_archived"], new["out_of"], new["missing"]) == (False, 20, "exempt")
    names = ("due", "penalty", "weight", "period", "shows_solution", "counts_practice")
    kept = [new["assignments"][0][name] for name in names]
    assert kept == ["2099-09-07T23:59:00", 5, 2, "Spring", False, False]
    (old,) = json.loads(run("list", "--archived", "--json").stdout)
    run("unarchive", old["id"], "--name", "Old 4B")
    run("code", "Old 4B", str(tmp_path / "code.zip"), "--module", "echo")
    assert b"echo/stoplab-code.json" in (tmp_path / "code.zip").read_bytes()


def test_a_script_reads_and_exports_totals(run):
    run("create", "4B"), run("import", "4B", "-", typed="Gil, Ana")
    run("assign", "4B", "echo", "--period", "Spring")
    run("override", "4B", "Ana Gil", "echo", "2", "--comment", "Aloud")
    assert run("totals", "4B", "Ana Gil").stdout.startswith("Total: Spring · 6.67 of 10\n")
    for only, title in ((["--period", "spring"], "Total: Spring"), (["--year"], "Year total")):
        header, row = run("export", "4B", *only).stdout.splitlines()
        assert header.endswith(f"Username,Surnames,Given names,{title} (out of 10)")
        assert row == "Ana Gil,,,,Gil,Ana,6.67"
    assert "only one" in run("export", "4B", "--year", "--module", "echo", status=2).stderr
