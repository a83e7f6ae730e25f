import pytest

from stoplab.hosting.address import with_address
from stoplab.hosting.data_settings import (
    remember_backups,
    remember_data_settings,
    require_same_data,
)
from stoplab.settings import read_settings
from stoplab_grader.errors import InputError


def test_the_folder_of_backups_is_remembered_until_another_is_given(tmp_path):
    def started(**variables):
        remember_backups(settings := read_settings({"LAB_DATA": str(tmp_path), **variables}))
        return settings.backups

    for folder in (tmp_path / "otro disco", tmp_path / "backups"):
        assert started(LAB_BACKUPS=str(folder)) == started() == folder


@pytest.mark.parametrize("name", ["LAB_DATA", "LAB_DATABASE_URL", "LAB_COURSE"])
def test_a_school_is_not_started_without_the_setting_that_found_its_data(tmp_path, name):
    def start(url=None, **variables):
        settings = read_settings({"HOME": str(tmp_path), **variables})
        require_same_data(settings, variables)
        remember_data_settings(with_address(settings, url), variables)

    given = {name: "postgresql://lab:word@db/lab"}
    start(**given), start()  # Someone who learns alone is not held to it.
    start("https://lab.test", **given)
    with pytest.raises(InputError, match=f"{name}= lab up"):
        start()
    start(**{name: ""}), start()
