"""`lab verify`."""

import json

import pytest

from tests.labs import shell_without_docker
from tests.tiny import write_tiny


@pytest.mark.slow
def test_verify_finds_a_missing_signature_and_update_writes_it(tmp_path):
    shell = shell_without_docker(tmp_path)
    signatures = write_tiny(shell.folder / "course") / "echo/signatures.json"
    right = json.loads(signatures.read_text())
    signatures.unlink()
    assert "mistakes.toml:2" in shell.lab("verify", "course", status=1).stdout
    assert "proofs hold" in shell.lab("verify", "course", "--update").stdout
    assert json.loads(signatures.read_text()) == right
