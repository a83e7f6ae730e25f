import gzip
import re
import uuid

import pytest
from markupsafe import escape

from stoplab.store.base import now
from stoplab.store.tables import Attempt
from stoplab.web.markup import markdown, with_places

from tests.tiny import write_tiny

LESSON = """Ask it. {{sum = forty-two}} Which? {{pick ? left :: It is <b>. ; *right}}
{{words ~ our own way}}

```sh
lab run
```

<script>alert(1)</script> [x](javascript:alert(1))
"""


@pytest.fixture
def owner(school, tmp_path):
    write_tiny(
        tmp_path / "course",
        ("lesson.en.md", "Ask it.", LESSON),
        ("lesson.es.md", "Pídelo.", LESSON.replace("forty-two", "cuarenta y dos")),
        ("module.toml", '"Eco"', '"<b>Eco</b>"'),
    )
    school.owner.post("/modules/echo/publish")
    school.owner.post("/modules/echo/start", runtime="python")
    return school.owner


def save(owner, text, base, path="echo/agent.py", status=200, **more):
    body = {"path": path, "text": text, "base": base, **more}
    return owner.call("PUT", "/modules/echo/files", status, json=body)


def look(owner, path="echo/agent.py"):
    seen = owner.call("GET", "/modules/echo/files", query_string={"path": path})
    return seen | {"version": seen["versions"][path]}


@pytest.mark.usefixtures("owner")
def test_a_visitor_reads_the_lesson_and_gets_no_answer_no_run_and_a_way_in(school):
    page = school.visitor().get("/modules/echo").text
    assert [text for text in ("Say it.", "lab run", "/join", "lab link") if text not in page] == []
    hidden = (
        "forty-two",
        "It is &lt;b",
        "our own way",
        "*right",
        "data-run",
        "One.",
        "{reply}",
        "xterm",
    )
    assert [text for text in hidden if text in page] == []
    cells = re.findall(r'<input[^>]*(?:cell-|"text")[^>]*>', page)
    assert ["disabled" in cell for cell in cells] == [True] * 4


def test_an_answer_is_marked_on_the_server_in_either_language_and_kept(owner):
    def verdict(cell, text):
        return owner.call("PUT", f"/modules/echo/cells/{cell}", json={"text": text})["verdict"]

    assert "forty-two" not in owner.get("/modules/echo").text
    assert "Try again" in verdict("sum", "41")
    assert "Right" in verdict("sum", " Cuarenta y dos. ")
    assert ("is &lt;b&gt;." in verdict("pick", "0"), "Right" in verdict("pick", "1")) == (
        True,
        True,
    )
    assert "our own way" in verdict("words", '"><i>mine')
    page = owner.get("/modules/echo").text
    assert ("Cuarenta y dos." in page, page.count("✓ Right"), "<i>mine" in page) == (True, 2, False)
    assert verdict("sum", " ").strip() == ""
    owner.call("PUT", "/modules/echo/cells/sum", 400, json={"text": "x" * 501})


def test_the_language_follows_the_browser_until_it_is_switched_and_text_stays_text(owner):
    mexico = {"Accept-Language": "es-MX,en;q=0.5"}
    page = owner.get("/modules/echo", headers=mexico).text
    assert ("Dilo." in page, "&lt;b&gt;Eco" in page) == (True, True)
    assert ("<script>alert" in page, 'href="javascript' in page) == (False, False)
    owner.get("/?lang=en")
    assert "Say it." in owner.get("/modules/echo", headers=mexico).text


def test_preferences_arrive_with_the_page_and_a_wrong_one_is_passed_over(school):
    browser = school.visitor()
    browser.client.set_cookie("reading", 'theme:cream|size:"><b>|font:easy')
    assert 'data-theme="cream" data-size="normal"' in browser.get("/sign-in").text


def test_a_page_allows_nothing_from_elsewhere_and_its_files_are_small_and_kept(owner):
    page = owner.get("/modules/echo")
    policy = page.headers["Content-Security-Policy"]
    assert re.match(r"default-src 'none'; script-src 'self' 'sha256-[\w+/=]{44}';", policy)
    assert not re.findall(r'(?:src|href)="(?:https?:)?//', page.text)
    paths = re.findall(r'"(/static/[^"]+)"', page.text)
    assert {path.rpartition(".")[2] for path in paths} == {"css", "js", "svg"}
    for path in paths:
        file = owner.get(path, headers={"Accept-Encoding": "gzip"})
        assert gzip.decompress(file.data) == owner.get(path).data
        assert "immutable" in file.headers["Cache-Control"]


def test_the_page_and_the_command_share_their_progress_and_their_hints(school, owner):
    school.attempt("owner", 1)
    school.workspace("owner").post("/api/modules/echo/hints")
    now = owner.call("GET", "/modules/echo/progress")
    assert (now["steps_passed"], "Three." in now["parts"]["hints"]) == (1, True)
    assert owner.call("GET", "/modules/echo/progress", query_string=now["stamps"])["parts"] == {}


def test_check_names_another_agent_in_the_folder(school, owner):
    (school.settings.project / "echo/tarea.py").write_text("import openai\nprint(1)")
    note = owner.call("PUT", f"/modules/echo/attempts/{uuid.uuid4()}", 202)["note"]
    assert note.startswith("agent.py was marked, and not tarea.py.")


def test_check_sends_the_workspaces_files_once(school, owner):
    path = f"/modules/echo/attempts/{uuid.uuid4()}"
    owner.call("PUT", path, 202), owner.call("PUT", path, 202)
    sent = owner.call("GET", "/modules/echo/progress")
    assert (sent["is_waiting"], sent["attempt"]) == (True, path[-36:].replace("-", ""))


@pytest.mark.parametrize(("keep", "stays"), [("mine", "editor"), ("theirs", "terminal")])
def test_a_change_made_elsewhere_is_never_overwritten_unseen(school, owner, keep, stays):
    file, base = school.settings.project / "echo/agent.py", look(owner)["version"]
    file.write_text("terminal")
    assert (save(owner, "editor", base)["clash"], file.read_text()) == (True, "terminal")
    backup = file.with_name(save(owner, "editor", base, keep=keep)["backup"])
    assert (file.read_text(), {stays, backup.read_text()}) == (stays, {"editor", "terminal"})


def test_a_file_from_windows_keeps_its_form_and_one_that_is_not_text_is_left_alone(school, owner):
    file = school.settings.project / "echo/agent.py"
    file.write_bytes("\ufeffaño\r\n".encode())
    seen = look(owner)
    save(owner, seen["text"] + "más\n", seen["version"])
    assert file.read_bytes() == "\ufeffaño\r\nmás\r\n".encode()
    file.write_bytes("año".encode("cp1252"))
    assert "not UTF-8" in look(owner)["fault"]


@pytest.mark.parametrize("path", ["../outside", "out/outside", "echo", "", "a\0b"])
def test_the_editor_stays_inside_the_project(school, owner, tmp_path, path):
    (school.settings.project / "out").symlink_to(tmp_path)
    save(owner, "text", "", path, 400)
    assert not (tmp_path / "outside").exists()


@pytest.mark.parametrize("name", ["../../outside", "../out/outside", ""])
def test_no_action_on_files_leaves_the_project(school, owner, tmp_path, name):
    (school.settings.project / "out").symlink_to(tmp_path)
    (outside := tmp_path / "outside").write_text("kept")
    path, files = f"echo/{name}", "/modules/echo/files"
    owner.call("POST", files, 400, json={"name": name, "content": "eA=="})
    owner.call("PATCH", files, 400, json={"path": "echo/agent.py", "to": f"{path}2/../.."})
    owner.call("PATCH", files, 400, json={"path": path, "to": "echo/taken"})
    owner.call("DELETE", files, 400, json={"path": path})
    owner.call("GET", f"{files}/content", 400, query_string={"path": path})
    assert outside.read_text() == "kept"


def test_history_shows_only_ones_own_attempts_and_their_text_as_text(school, owner):
    school.new_class().join("ana")
    school.attempt("ana", 1)
    assert "no attempts here yet" in owner.call("GET", "/modules/echo/history")["html"]
    owner.call("POST", "/modules/echo/history", 400, json={"attempt": 1})
    owner.call("PUT", f"/modules/echo/attempts/{uuid.uuid4()}", 202)
    save(owner, "<script>", look(owner)["version"])
    html = owner.call("GET", "/modules/echo/history")["html"]
    assert ("&lt;script&gt;" in html, "<script" in html, "Not marked yet" in html) == (
        True,
        False,
        True,
    )


def test_a_program_that_was_checked_is_not_started_over_by_a_change_of_language(school, owner):
    (school.folder / "echo/solution/agent.js").write_text("// Starter")
    school.attempt("owner", 1)
    (school.settings.project / "echo/agent.py").unlink()
    for name in ("agent.js", "agent.py"):
        owner.call("PUT", "/modules/echo/program", json={"name": name})
    seen = look(owner)
    assert (seen["files"], seen["version"]) == (["echo/agent.js"], "")
    assert seen["last_attempt"] == {"number": 1, "files": ["echo/a.py"]}
    assert owner.call("GET", "/modules/echo/progress")["steps_passed"] == 1


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ('File "my tools.py", line 12, in main', [("my tools.py", "12")]),
        ("at run (lib/shop.mjs:7:11)\nagent.js:3", [("lib/shop.mjs", "7"), ("agent.js", "3")]),
        ("año.py, línea 4: <b>", [("año.py", "4")]),
        ('File "<string>", line 1; /usr/lib/a.py:3; http://x/a.js:80; node:internal/a.js:1', []),
        ('File "a" onclick="b", line 1', []),
    ],
)
def test_only_a_line_of_the_learners_own_becomes_a_link(text, links):
    html = with_places(escape(text))
    assert re.findall(r'data-file="(.*?)" data-line="(\d+)">', html) == links
    assert html.striptags() == " ".join(text.split())


def test_beginning_again_keeps_the_file(school, owner):
    save(owner, "my work", look(owner)["version"])
    owner.post("/modules/echo/start", runtime="python")
    assert look(owner)["text"] == "my work"


def test_without_docker_only_the_owner_runs_code(school):
    learner = school.new_class().join("ana")
    assert "only its owner can run code" in learner.text("/modules/echo")
    learner.post("/modules/echo/start", 400, runtime="python")
    assert list(school.settings.project.iterdir()) == []


def test_a_cell_in_a_table_is_named_by_its_row_and_column(school):
    with school.app.test_request_context():
        html = markdown("| Word | Here |\n|---|--:|\n| `tool` | {{a}} |")
    assert ('aria-label="tool: Here"' in html, "style=" in html) == (True, False)


def test_a_check_is_timed_from_its_arrival_and_not_from_the_workspaces_answer(
    school, owner, monkeypatch
):
    ask, asked_at = school.workspaces.ask, []
    monkeypatch.setattr(
        school.workspaces, "ask", lambda *a, **k: asked_at.append(now()) or ask(*a, **k)
    )
    owner.call("PUT", f"/modules/echo/attempts/{uuid.uuid4()}", 202)
    with school.database.read() as session:
        assert session.query(Attempt).one().created_at <= asked_at[0]
