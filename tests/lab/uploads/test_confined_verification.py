import json
import uuid
from itertools import chain, repeat
from types import SimpleNamespace

import pytest

from stoplab.uploads.archive import packed
from stoplab.uploads.verification import Verifier, findings_from
from stoplab_grader.sandbox.docker.engine import engine

from tests.zips import tiny_files

LOOKS_AROUND = """import os, socket
open({marker!r}, "w").close()
networks = [name for _index, name in socket.if_nameindex() if name.startswith("eth")]
found = [path for path in ("/var/run/docker.sock", "/data/lab.sqlite") if os.path.exists(path)]
raise ValueError(f"user {{os.getuid()}}, {{networks}}, {{found}}")
from"""


def findings_of(pieces, seconds=60):
    pieces = chain(pieces, [b""])
    return findings_from(SimpleNamespace(read=lambda _timeout: next(pieces)), seconds, lambda: True)


def test_findings_are_read_after_whatever_the_module_printed_and_cut_to_size():
    fault = {"file": "a.py", "line": 2, "text": {"en": "\x1b" + "a" * 3000, "es": "b"}}
    line = json.dumps([{"module": "mine", "proofs": 3, "faults": [fault] * 60}]).encode()
    found = findings_of([b"[]\nhello \xff\n", line[:9], line[9:] + b"\n"])
    assert (found.proofs, len(found.faults)) == (3, 50)
    assert found.faults[0].text.en == "\N{REPLACEMENT CHARACTER}" + "a" * 1999


@pytest.mark.parametrize(
    ("pieces", "seconds", "cause"),
    [
        ([], 60, "ended with no result"),
        ([b"[]\nKilled"], 60, "memory.\n[]\nKilled"),
        (repeat(b"a" * 65536), 60, "printed too much"),
        (repeat(b"a"), 0, "endless loop"),
    ],
)
def test_output_without_findings_is_a_fault(pieces, seconds, cause):
    (fault,) = findings_of(pieces, seconds).faults
    assert cause in fault.text.en


@pytest.mark.docker
def test_a_modules_code_reaches_nothing_and_is_stopped_in_the_end():
    lab, marker = f"stoplab-test-{uuid.uuid4().hex[:8]}", f"/tmp/ran-{uuid.uuid4().hex}"

    def fault_of(code, seconds):
        archive = packed("mine", tiny_files(("checks.py", "from", code)))
        (fault,) = Verifier(lab, seconds)("mine", archive, lambda: True).faults
        return fault

    fault = fault_of(LOOKS_AROUND.format(marker=marker), 120)
    assert (fault.file, fault.line) == ("checks.py", 5)
    assert "user 1000, [], []" in fault.text.en
    with pytest.raises(FileNotFoundError):
        open(marker).close()
    assert "endless loop" in fault_of("while True: pass\nfrom", 2).text.en
    with engine() as api:
        assert not api.containers(all=True, filters={"name": lab})
