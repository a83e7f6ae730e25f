"""Getting opencode's archive. The only registry that is asked is this file's own, on loopback."""

import json
import os
import shutil
import threading
import uuid

import pytest
from werkzeug import Request, Response
from werkzeug.serving import make_server

from stoplab.hosting import doctor, opencode_layer
from stoplab.hosting.opencode_archive import Release, ensure_archive
from stoplab.settings import read_settings
from stoplab_grader.errors import InputError, LabError

from tests.coding_agents import pack_stand_in
from tests.labs import eventually

needs_npm = pytest.mark.skipif(not shutil.which("npm"), reason="npm is missing")


@pytest.fixture
def release(tmp_path):
    return pack_stand_in(tmp_path / "stand-in.tgz")["amd64"]


@pytest.fixture
def registry(tmp_path, release, monkeypatch):
    """It has the stand-in under every name, and answers only while `is_open` is set."""

    @Request.application
    def app(request):
        server.asked.append(request.path)
        server.is_open.wait()
        if server.is_empty:
            return Response("{}", 404)
        if request.path.endswith(".tgz"):
            return Response((tmp_path / "stand-in.tgz").read_bytes())
        name = request.path[1:]
        version = {"name": name, "version": "2.2.5", "dist": {"tarball": f"{url}/a.tgz"}}
        return Response(json.dumps({"name": name, "versions": {"2.2.5": version}}))

    server = make_server("127.0.0.1", 0, app, threaded=True)
    server.asked, server.is_open, server.is_empty = [], threading.Event(), False
    server.is_open.set()
    for name in [n for n in os.environ if n.lower().endswith("_proxy") or "npm_" in n.lower()]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("npm_config_userconfig", os.devnull)
    monkeypatch.setenv("npm_config_registry", url := f"http://127.0.0.1:{server.port}")
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    yield server
    server.is_open.set()
    server.shutdown()
    thread.join()


def ensure(folder, release, **variables):
    (scratch := folder / uuid.uuid4().hex).mkdir()
    ensure_archive(read_settings(variables), release, folder / "kept.tgz", scratch)
    return (folder / "kept.tgz").read_bytes()


def test_an_operators_file_is_kept_only_if_it_has_the_checksum(tmp_path, release):
    given = tmp_path / "stand-in.tgz"
    with pytest.raises(InputError, match="is not a file"):
        ensure(tmp_path, release, LAB_OPENCODE_ARCHIVE=str(tmp_path / "none.tgz"))
    with pytest.raises(InputError, match=r"stand-in\.tgz was refused.* checksum"):
        ensure(tmp_path, Release(release.package, "another"), LAB_OPENCODE_ARCHIVE=str(given))
    assert not (tmp_path / "kept.tgz").exists()
    (tmp_path / "kept.tgz").write_bytes(b"damaged")
    assert ensure(tmp_path, release, LAB_OPENCODE_ARCHIVE=str(given)) == given.read_bytes()


@needs_npm
@pytest.mark.slow
def test_a_download_that_failed_is_tried_again_and_one_that_is_kept_is_not(
    tmp_path, release, registry
):
    registry.is_empty = True
    with pytest.raises(LabError, match="could not be downloaded"):
        ensure(tmp_path, release)
    registry.is_empty = False
    assert ensure(tmp_path, release) == (tmp_path / "stand-in.tgz").read_bytes()
    registry.asked.clear()
    ensure(tmp_path, release)
    assert registry.asked == []


@needs_npm
@pytest.mark.docker
def test_nothing_waits_for_a_download_which_can_be_stopped_and_is_refused_if_wrong(
    tmp_path, registry, docker_sandbox, monkeypatch
):
    def said():
        return next(f for f in doctor.examine(settings) if "opencode" in f.text.en)

    for name in [name for name in os.environ if name.startswith("LAB_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("LAB_NAME", "stoplab-test-download")
    monkeypatch.setenv("LAB_DATA", str(tmp_path / "data"))
    assert not opencode_layer.start(read_settings({**os.environ, "LAB_OPENCODE": "no"}))
    settings = read_settings(os.environ)
    assert "not there yet" in said().text.en

    registry.is_open.clear()
    assert opencode_layer.start(settings)
    eventually(lambda: registry.asked)
    assert "being fetched" in said().text.en
    opencode_layer.stop(settings)
    assert "not there yet" in said().text.en
    assert not list(settings.data.rglob("scratch"))

    registry.is_open.set()
    opencode_layer.start(settings)
    eventually(lambda: not opencode_layer.is_under_way(settings))
    assert said().level is doctor.Level.TROUBLE
    assert "The download was refused" in said().text.en
    assert not list(settings.data.rglob("*.tgz"))
