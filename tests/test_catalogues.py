"""Every sentence of the code exists in Spanish, and the compiled catalogue is the written one."""

import ast
import gettext
import re

import pytest
from scripts.messages import PACKAGES, is_whole, updated


def forms(value):
    return [value] if isinstance(value, str) else list(value)


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.name)
def test_every_sentence_is_translated_with_the_same_blanks_and_commands(package):
    compiled = gettext.translation("messages", package / "locale", ["es"])
    for message in list(updated(package))[1:]:
        assert is_whole(message), f"Run `make messages`, and translate: {message.id}"
        english, spanish = forms(message.id), forms(message.string)
        found = compiled.ngettext(*english, 1) if english[1:] else compiled.gettext(*english)
        assert found == spanish[0], "Run `make messages`."
        for one, other in zip(english, spanish, strict=True):
            fixed = r"\{\w*\}|`lab [^`]*`"
            assert set(re.findall(fixed, one)) == set(re.findall(fixed, other)), one


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.name)
def test_no_sentence_escapes_the_catalogue(package):
    """Under Python 3.11, Babel does not see one that stands inside an f-string."""
    known = {message.id for message in updated(package)}
    nodes = (
        node for file in package.rglob("*.py") for node in ast.walk(ast.parse(file.read_bytes()))
    )
    calls = (n for n in nodes if isinstance(n, ast.Call) and getattr(n.func, "id", "") == "_")
    said = {call.args[0].value for call in calls if isinstance(call.args[0], ast.Constant)}
    assert said - known == set()
