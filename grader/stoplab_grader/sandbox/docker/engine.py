"""The way to the Docker engine, and what confines any container that runs a learner's code."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import docker
from docker.errors import DockerException
from docker.types import LogConfig, Ulimit

from stoplab_grader.errors import LabError
from stoplab_grader.messages import _


@contextmanager
def engine() -> Iterator[docker.APIClient]:
    try:
        with closing(docker.from_env()) as client:
            yield client.api
    except (DockerException, OSError) as error:
        raise LabError(
            _("Docker failed: {reason}. Run `lab doctor` to find out why.", reason=error)
        ) from error


def confinement(memory_bytes: int, processes: int, file_bytes: int) -> dict[str, Any]:
    """Arguments of `create_host_config`. `file_bytes` caps any one file, and all of `/tmp`."""
    return {
        "cap_drop": ["ALL"],
        "security_opt": ["no-new-privileges"],
        "read_only": True,
        "init": True,
        "ipc_mode": "private",
        "network_mode": "none",
        "extra_hosts": {"ai": "127.0.0.1"},
        "log_config": LogConfig(type="none"),
        "mem_limit": memory_bytes,
        "memswap_limit": memory_bytes,
        "nano_cpus": 10**9,
        "pids_limit": processes,
        "ulimits": [
            Ulimit(name="core", soft=0, hard=0),
            Ulimit(name="fsize", soft=file_bytes, hard=file_bytes),
        ],
        "tmpfs": {"/tmp": f"size={file_bytes},mode=1777"},
        "shm_size": file_bytes,
    }
