"""A class with two listed learners and one assignment."""

import pytest

ROSTER = "Name,Username,Email\nAna Pérez,APerez,ana@example.org\nBen Ruiz,bruiz,ben@example.org"


@pytest.fixture
def school_class(school):
    school_class = school.new_class(school.instructor("ines"))
    school_class.add(ROSTER), school_class.assign()
    return school_class
