"""Everyone's files, in a lab without Docker. `docker/test_volumes.py` has those on Docker."""

import io
import shutil
import subprocess
import tarfile
import zipfile

import pytest

from stoplab.classroom.personal_data import write_data
from stoplab.settings import NO_DOCKER
from stoplab.store.tables import OWNER
from stoplab_grader.errors import InputError, LabError

from tests import odd_trees


def test_personal_data_holds_the_work_and_says_what_it_lacks(school, request):
    project = odd_trees.work(school.settings.project)
    request.addfinalizer(lambda: subprocess.run(["rm", "-rf", project / "deep"], check=True))
    odd_trees.deep(project), odd_trees.special(project), odd_trees.names(project)
    write_data(file := io.BytesIO(), school.database, school.workspaces, OWNER)
    with zipfile.ZipFile(file) as data, data.open("workspace.tar") as packed:
        assert "more than 64 folders deep" in data.read("workspace-left-out.txt").decode()
        with tarfile.open(fileobj=packed) as tar:
            assert set(tar.getnames()) > set(odd_trees.WORK)


def test_a_folder_that_is_gone_is_a_named_trouble_and_a_learner_never_gets_the_owners(school):
    workspaces = school.workspaces
    shutil.rmtree(odd_trees.work(school.settings.project))
    learner, owner = workspaces.pack_all(["ana", OWNER])
    assert learner == ("ana", None, (NO_DOCKER,))
    assert owner.archive is None
    assert "No such file or directory" in owner.troubles[0].en
    with pytest.raises(LabError, match="could not be reached"):
        write_data(io.BytesIO(), school.database, workspaces, OWNER)
    with pytest.raises(InputError, match="without Docker"):
        workspaces.unpack("ana", io.BytesIO())
    assert (workspaces.ownerless([]), workspaces.running()) == ([], 0)
