import pytest

from stoplab_grader.course.loader import load_course

from tests.tiny import write_tiny


@pytest.fixture
def tiny(tmp_path):
    return load_course(write_tiny(tmp_path)).module("echo")
