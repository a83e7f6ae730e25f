import math

import pytest

from stoplab.guest.memory import OPENCODE_BYTES, spare_in_the_container, spare_on_the_machine
from stoplab.workspaces.reservations import Reservations


@pytest.mark.parametrize(
    ("files", "spare"),
    [
        ({"memory.max": "512\n", "memory.stat": "anon 100\nfile 300\nshmem 12\n"}, 400),
        ({"memory.max": "max\n", "memory.stat": "anon 100\nshmem 12\n"}, math.inf),
        (
            {
                "memory/memory.limit_in_bytes": "512\n",
                "memory/memory.stat": "total_cache 300\ntotal_rss 100\ntotal_shmem 12\n",
            },
            400,
        ),
        ({}, math.inf),
    ],
)
def test_a_container_can_spare_its_limit_less_what_cannot_be_reclaimed(tmp_path, files, spare):
    (tmp_path / "memory").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert spare_in_the_container(tmp_path) == spare


def test_a_machine_can_spare_what_linux_calls_available(tmp_path):
    assert spare_on_the_machine(tmp_path / "meminfo") == math.inf
    (tmp_path / "meminfo").write_text("MemFree:  1 kB\nMemAvailable:  3 kB\nHugePages_Total: 0\n")
    assert spare_on_the_machine(tmp_path / "meminfo") == 3072


def test_of_thirty_who_start_at_once_only_as_many_get_opencode_as_fit():
    time = [0]
    memory = Reservations(lambda: 7.5 * OPENCODE_BYTES, lambda: time[0])
    assert all(memory.reserve("0") for _ in range(30)), "One person holds one share."
    assert [memory.reserve(str(n)) for n in range(30)] == [True] * 7 + [False] * 23
    time[0] += 61
    assert memory.reserve("29")
