"""A program reaches the mock AI on a machine with a proxy, and all else still uses the proxy."""

import subprocess

import pytest

from stoplab.guest import probe
from stoplab.guest.environment import agent_environment, shell_environment, without_proxy
from stoplab.settings import read_settings
from stoplab_ai import service

from tests.serving import served

PROXY = "http://127.0.0.1:9"


def failures(folder, environment):
    command = ["sh", "-c", probe.script(is_owners=False)]
    output = subprocess.run(command, cwd=folder, env=environment, capture_output=True).stdout
    return [text.en for text in probe.failures_in(output)]


@pytest.mark.parametrize("name", ["http_proxy", "HTTP_PROXY", "ALL_PROXY"])
def test_a_shell_and_an_agent_go_straight_to_the_mock(name, tmp_path, monkeypatch):
    settings = read_settings({"HOME": str(tmp_path)})
    monkeypatch.setenv(name, PROXY)
    with served(service.create_app({})) as port:
        url = f"http://127.0.0.1:{port}"
        shell = shell_environment(settings, url)
        assert failures(tmp_path, shell) == []
        (failure,) = failures(tmp_path, shell | {"no_proxy": "", "NO_PROXY": ""})
    assert "to a proxy" in failure
    assert shell[name] == PROXY
    assert agent_environment(settings, url, tmp_path)["no_proxy"] == shell["no_proxy"]


@pytest.mark.parametrize(
    ("variables", "listed"),
    [
        ({"https_proxy": PROXY, "http_proxy": ""}, None),
        ({"http_proxy": PROXY}, "lab"),
        ({"http_proxy": PROXY, "NO_PROXY": ".school.example, lab"}, ".school.example,lab"),
        ({"http_proxy": PROXY, "no_proxy": "*"}, "*"),
    ],
)
def test_the_schools_own_exceptions_are_kept(variables, listed):
    wanted = {"no_proxy": listed, "NO_PROXY": listed} if listed else {}
    assert without_proxy("lab", environment=variables) == wanted
