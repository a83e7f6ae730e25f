"""The one Docker client, and the limits of every container that runs a learner's code."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import docker
from docker.errors import DockerException
from docker.types import LogConfig, Ulimit

from stoplab_ai.text import Text
from stoplab_grader.errors import LabError
from stoplab_grader.messages import _

_FAILED = _("Docker failed: {reason}. Run `lab doctor` to find out why.")


@contextmanager
def docker_errors(failure: Text) -> Iterator[None]:
    """Turn Docker's errors into a `LabError` that says `failure`."""
    try:
        yield
    except (DockerException, OSError) as error:
        reason = getattr(error, "explanation", None) or error
        raise LabError(failure.format(reason=reason)) from error


@contextmanager
def engine(failure: Text = _FAILED, timeout: int = 60) -> Iterator[docker.APIClient]:
    """Open a client. Each use gets its own, because a shared one loses connections in a burst."""
    with docker_errors(failure), closing(docker.from_env(timeout=timeout)) as client:
        yield client.api


def confinement(memory_bytes: int, processes: int, file_bytes: int) -> dict[str, Any]:
    """Return arguments for `create_host_config`. `file_bytes` caps one file, and all of `/tmp`."""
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
