"""Whose files are whose, and which of them is the program."""

import pytest

from stoplab.batch.result import Learner
from stoplab_grader.errors import InputError

from tests.lab.batch.downloads import (
    ALWAYS_DONE,
    RIGHT,
    notebook_of,
    programs,
    read,
    write_folder,
    write_zip,
    zip_of,
)

MOODLE = {
    "Ana García_101_assignsubmission_file/agent.py": "ana",
    "Luis Peña_102_assignsubmission_file_/solución.py": "luis",
}


@pytest.fixture(params=["zip", "folder"])
def download(request, tmp_path):
    """As it was downloaded, and unpacked."""
    if request.param == "zip":
        return lambda files: write_zip(tmp_path / "download.zip", files)
    return lambda files: write_folder(tmp_path / "download", files)


def test_moodle_gives_each_learner_a_name_and_an_id(download):
    learners = [learner for learner, _submission in read(download(MOODLE))]
    assert learners == [Learner("Ana García", "101"), Learner("Luis Peña", "102")]


def test_moodles_loose_files_get_their_own_names_back(download):
    files = {f"Ana_1_assignsubmission_file_{name}": "" for name in ("agent.py", "rules.py")}
    [(_learner, submission)] = read(download(files))
    assert submission.files.keys() == {"agent.py", "rules.py"}


def test_online_text_beside_a_program_is_no_second_submission(download):
    text = {"Ana García_101_assignsubmission_onlinetext/onlinetext.html": "<p>Hola</p>"}
    assert programs(download(MOODLE | text)) == {"Ana García": "ana", "Luis Peña": "luis"}


def test_namesakes_stay_two_people(download):
    files = {f"Ana_{number}_assignsubmission_file/agent.py": "" for number in (1, 2)}
    assert [learner.id for learner, _submission in read(download(files))] == ["1", "2"]


def test_canvas_gives_lateness_and_the_latest_upload_under_its_first_name(download):
    files = {
        "peñaluis_LATE_4021_9001_agent.py": "old",
        "peñaluis_LATE_4021_10002_agent-1.py": "new",
        "peñaluis_LATE_4021_10003_rules-2.py": "rules",
    }
    [(learner, submission)] = read(download(files))
    assert learner == Learner("peñaluis", "4021", late=True)
    assert submission.files[submission.entry] == b"new"
    assert submission.files["rules.py"] == b"rules"


@pytest.mark.parametrize("name", ["task_1_2_{}.py", "task_101_2026_{}/agent.py"])
def test_numbers_in_peoples_own_names_are_not_taken_for_canvass(download, name):
    found = programs(download({name.format(who): who for who in ("ana", "luis")}))
    assert list(found.values()) == ["ana", "luis"]


def test_classrooms_files_are_one_each_and_named_as_they_are(download):
    files = {"Tarea/agent.py": "1", "Tarea/agent(1).py": "2", "Tarea/Ana - agent.js": "3"}
    assert programs(download(files)) == {"agent": "1", "agent(1)": "2", "Ana - agent": "3"}


def test_what_macos_and_editors_leave_behind_is_nobodys(download):
    clutter = {f"__MACOSX/{name}": "" for name in MOODLE} | {".DS_Store": "", "marks.csv": ""}
    assert programs(download(MOODLE | clutter)).keys() == {"Ana García", "Luis Peña"}


def test_a_download_that_was_zipped_again_is_the_same_download(download):
    files = {"term/moodle.zip": zip_of(MOODLE)}
    assert programs(download(files)) == {"Ana García": "ana", "Luis Peña": "luis"}


def test_two_downloads_are_marked_together_when_both_are_given(tmp_path):
    canvas = write_zip(tmp_path / "canvas.zip", {"ruizeva_301_9001_agent.py": "eva"})
    found = programs(write_zip(tmp_path / "moodle.zip", MOODLE), canvas)
    assert list(found) == ["Ana García", "Luis Peña", "ruizeva"]


def test_classrooms_download_beside_another_is_not_taken_for_one_learner(tmp_path):
    drive = write_zip(tmp_path / "drive.zip", {"Tarea/agent.py": "", "Tarea/agent(1).py": ""})
    assert len(read(write_zip(tmp_path / "moodle.zip", MOODLE), drive)) == 4


def test_a_download_among_submissions_is_not_marked_as_one_learner(download):
    found = programs(download({"eva.py": "eva", "group.zip": zip_of(MOODLE)}))
    assert found["eva"] == "eva"
    assert "several learners" in found["group"]


def test_paths_from_a_wildcard_are_a_learner_each(tmp_path):
    write_folder(tmp_path, {"ana/agent.py": "ana", "ana/rules.py": "", "luis/agent.py": "luis"})
    expected = {"ana": "ana", "luis": "luis"}
    assert programs(*tmp_path.glob("*")) == programs(*tmp_path.glob("*/agent.py")) == expected


def test_a_learners_zip_gives_the_program_without_keys_or_clutter(download):
    left_out = ["__MACOSX/p/._agent.py", "p/.env", "p/v/pyvenv.cfg", "p/v/b/a.py"]
    own = zip_of(dict.fromkeys([*left_out, "p/agent.py", "p/data/prices.json"], ""))
    [(_learner, submission)] = read(download({"Ana_1_assignsubmission_file/p.zip": own}))
    assert submission.files.keys() == {"agent.py", "data/prices.json"}


@pytest.mark.parametrize(
    ("files", "entry"),
    [
        ({"Agent.py": "", "main.py": ""}, "Agent.py"),
        ({"main.js": "", "try.js": ""}, "main.js"),
        ({"shop.py": "from rules import stop", "rules.py": "", "test_shop.py": ""}, "shop.py"),
        ({"shop.py": "import rules".encode("utf-16"), "rules.py": ""}, "shop.py"),
        ({"shop.js": "require('./rules')", "rules.js": ""}, "shop.js"),
        ({"other-module/agent.py": "", "this-module/shop.py": ""}, "shop.py"),
    ],
)
def test_the_main_file_has_the_usual_name_or_imports_the_rest(download, files, entry):
    folder = {f"Ana_1_assignsubmission_file/{name}": text for name, text in files.items()}
    [(_learner, submission)] = read(download(folder))
    assert submission.entry == entry


def test_whoever_has_no_clear_program_is_listed_with_the_reason(download):
    found = programs(download({"ana/a.py": "", "ana/b.py": "", "eva.pdf": "", "luis.py": "luis"}))
    assert "could be any of these" in found["ana"]
    assert "only eva.pdf" in found["eva"]
    assert found["luis"] == "luis"


def test_a_download_with_nobodys_work_is_refused(download):
    with pytest.raises(InputError, match="no submissions"):
        read(download({"README.md": ""}))


@pytest.mark.parametrize(
    "beside", [{"test_agent.py": "import agent"}, {"main.py": "print(1)"}, {"bad.zip": "no zip"}]
)
def test_a_zip_is_opened_whatever_lies_beside_it(download, beside):
    files = {"work.zip": zip_of({"agent.py": RIGHT})} | beside
    folder = {f"Ana_1_assignsubmission_file/{name}": text for name, text in files.items()}
    assert programs(download(folder)) == {"Ana": RIGHT}


def test_a_zip_of_data_is_sent_as_it_is(download):
    files = {"agent.py": RIGHT, "data.zip": zip_of({"prices.json": ""})}
    [(_learner, submission)] = read(
        download({f"Ana_1_assignsubmission_file_{n}": t for n, t in files.items()})
    )
    assert submission.files.keys() == files.keys()


def test_of_two_zips_uploaded_to_canvas_the_later_counts(download):
    files = {
        "ana_401_9001_work.zip": zip_of({"agent.py": ALWAYS_DONE}),
        "ana_401_9002_work-1.zip": zip_of({"agent.py": RIGHT}),
    }
    assert programs(download(files)) == {"ana": RIGHT}


def test_a_groups_folder_gets_no_mark_and_can_be_given_by_itself(tmp_path):
    names = ["4A/Lola/agent.py", "4A/Omar.py", "4B/Nuria/agent.py", "4B/Pau/agent.py"]
    write_folder(tmp_path, dict.fromkeys(names, RIGHT))
    assert "Lola/agent.py, Omar.py" in programs(tmp_path)["4A"]
    assert "each group's folder" in programs(tmp_path)["4B"]
    assert list(programs(tmp_path / "4A", tmp_path / "4B")) == ["Lola", "Omar", "Nuria", "Pau"]


def test_one_project_is_not_taken_for_a_class(download):
    files = {"pyproject.toml": "", "main.py": "print('Hello')", "tarea.py": RIGHT}
    assert programs(download(files)) == {"download": RIGHT}


def test_a_notebook_or_a_text_file_is_a_learners_work_like_any_other(download):
    files = {"agent.py": RIGHT, "Eva.ipynb": notebook_of(RIGHT), "Luis.py.txt": RIGHT}
    assert list(programs(download(files))) == ["agent", "Eva", "Luis"]


def test_a_teachers_requirements_do_not_make_a_class_one_project(download):
    files = {"Ana.py": RIGHT, "Luis.py": "print(1)", "requirements.txt": "openai"}
    assert [learner.name for learner, _submission in read(download(files))] == ["Ana", "Luis"]
