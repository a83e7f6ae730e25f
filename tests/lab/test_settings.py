import pytest

from stoplab.settings import read_settings
from stoplab_grader.errors import InputError


@pytest.mark.parametrize(
    ("environment", "language"),
    [
        ({}, "en"),
        ({"LANG": "es_MX.UTF-8"}, "es"),
        ({"LANG": "es_ES.UTF-8", "LAB_LANG": "EN"}, "en"),
        ({"LANG": "es_ES.UTF-8", "LAB_LANG": ""}, "es"),
        ({"LANG": "fr_FR.UTF-8"}, "en"),
    ],
)
def test_the_language_is_the_chosen_one_or_the_systems(environment, language):
    assert read_settings(environment).language == language


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LAB_PORT", "http"),
        ("LAB_PORT", "70000"),
        ("LAB_PORT", "٨٠"),
        ("LAB_WORKERS", "0"),
        ("LAB_LANG", "fr"),
        ("LAB_NAME", "../lab"),
    ],
)
def test_a_value_that_cannot_be_used_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=name):
        read_settings({name: value})
