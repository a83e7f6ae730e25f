import socket
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from stoplab.hosting import https
from stoplab.hosting.address import remember_address, with_address
from stoplab.hosting.ports import free_ports
from stoplab.settings import PublicUrl, read_settings
from stoplab.tls.authority import own_certificates
from stoplab_grader.errors import InputError


@pytest.mark.parametrize(
    ("url", "address", "bind", "port"),
    [
        ("HTTP://192.168.1.20:8080/", "http://192.168.1.20:8080", "0.0.0.0", 8080),
        ("http://lab.school.test", "http://lab.school.test", "0.0.0.0", 80),
        ("https://lab.school.test:443", "https://lab.school.test", "127.0.0.1", 8000),
        ("http://localhost:8000", "http://localhost:8000", "127.0.0.1", 8000),
    ],
)
def test_one_address_sets_the_links_and_the_binding_and_is_remembered(
    tmp_path, url, address, bind, port
):
    plain = read_settings({"LAB_DATA": str(tmp_path)})
    remember_address(with_address(plain, "http://earlier.test:9"))
    remember_address(given := with_address(plain, url))
    for settings in (given, with_address(plain)):
        assert (settings.address, settings.bind, settings.port) == (address, bind, port)


@pytest.mark.parametrize(
    "url", ["", "lab.test", "http://lab.test/lab", "http://0.0.0.0", "http://a:0"]
)
def test_what_is_no_address_is_refused_with_examples(url):
    with pytest.raises(InputError, match="such as https"):
        with_address(read_settings({}), url)


def test_a_proxy_and_a_certificate_are_remembered_with_their_address(tmp_path):
    def started(url=None, **variables):
        settings = with_address(read_settings({"LAB_DATA": str(tmp_path), **variables}), url)
        remember_address(settings)
        return settings.serving.proxy, settings.serving.files

    both, one = (tmp_path / "a.crt", tmp_path / "a.key"), tmp_path / "b.pem"
    files = {"LAB_CERTIFICATE": str(both[0]), "LAB_CERTIFICATE_KEY": str(both[1])}
    assert started("https://lab.test", LAB_PROXY="lab", **files) == ("lab", both)
    assert started() == started("https://LAB.test/") == ("lab", both)
    assert started(LAB_CERTIFICATE=str(one)) == started() == ("lab", (one, one))
    assert started(LAB_CERTIFICATE="auto") == started() == ("lab", None)
    assert started("https://other.test") == (None, None)


@pytest.mark.parametrize("again", [None, "https://lab.test"])
def test_a_school_that_had_its_own_proxy_in_release_0_1_keeps_it(tmp_path, again):
    (tmp_path / "url").write_text("https://lab.test")
    for _start in range(2):
        settings = read_settings({"LAB_DATA": str(tmp_path), "LAB_BIND": "10.0.0.5"})
        remember_address(settings := with_address(settings, again))
        settings = https.with_proxy(settings, {})
        assert (settings.caddy_url, settings.bind, settings.port) == (None, "10.0.0.5", 8000)


def test_a_remembered_address_to_listen_on_only_ever_narrows(tmp_path):
    def start(url=None, **variables):
        settings = with_address(read_settings({"LAB_DATA": str(tmp_path), **variables}), url)
        remember_address(settings)
        settings = https.with_proxy(settings, {})
        return settings.bind, https.compose_variables(settings, {}).get("LAB_HTTPS_AT")

    assert start("http://lab.test:9", LAB_BIND="10.0.0.5") == start() == ("10.0.0.5", None)
    url = f"https://lab.test:{(port := free_ports(1)[0])}"
    assert start(url, LAB_BIND="10.0.0.5") == start() == ("127.0.0.1", f"10.0.0.5:{port}")
    assert start(LAB_PROXY="own") == ("127.0.0.1", None)


def served(url, existing=(), **variables):
    existing = dict(existing)
    settings = https.with_proxy(read_settings(variables).served_at(PublicUrl.parse(url)), existing)
    return settings, https.compose_variables(settings, existing)


def test_caddy_serves_unless_another_program_has_the_port():
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        url = f"https://lab.test:{port}"
        settings, variables = served(url)
        assert (settings.caddy_url, variables) == (None, {})
        with pytest.raises(InputError, match="LAB_PROXY=own"):
            served(url, LAB_PROXY="lab")
        ours = {"lab": SimpleNamespace(ports={port: "0.0.0.0"})}
        settings, variables = served(url, ours, LAB_PORT=str(port))
    assert variables["LAB_HTTPS_AT"] == f"0.0.0.0:{port}"
    assert settings.port != port
    assert served(url, LAB_PROXY="own")[1] == {}


@pytest.mark.parametrize("bind", ["", "0.0.0.0", "10.0.0.5"])
def test_behind_caddy_plain_http_stays_on_loopback(bind):
    settings, variables = served(f"https://lab.test:{free_ports(1)[0]}", LAB_BIND=bind)
    assert (settings.bind, variables["LAB_HTTP_AT"]) == ("127.0.0.1", "127.0.0.1:")
    assert variables["LAB_HTTPS_AT"].startswith(bind or "0.0.0.0")


def test_a_certificate_that_has_ended_is_refused_and_a_renewed_one_is_noticed(tmp_path):
    url, file = f"https://lab.test:{free_ports(1)[0]}", tmp_path / "lab.test.pem"
    own_certificates(tmp_path, "lab.test", datetime.now(UTC) - timedelta(days=400))
    with pytest.raises(InputError, match="ended on"):
        served(url, LAB_CERTIFICATE=str(file))
    digests = set()
    for days in (-380, 0):
        file.unlink()
        own_certificates(tmp_path, "lab.test", datetime.now(UTC) + timedelta(days=days))
        digests.add(served(url, LAB_CERTIFICATE=str(file))[1]["LAB_CERTIFICATE_DIGEST"])
    assert len(digests) == 2
