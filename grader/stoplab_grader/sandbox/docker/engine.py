"""The one Docker client, and the limits of every container that runs a learner's code."""

import functools
import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import docker
from docker.context import ContextAPI
from docker.errors import DockerException, NotFound
from docker.types import LogConfig, Ulimit

from stoplab_ai.text import Text
from stoplab_grader.errors import LabError
from stoplab_grader.messages import _

_FAILED = _("Docker failed: {reason}. Run `lab doctor` to find out why.")
_OPEN_FILES = 4096  # Engines give from 1,024 to a million. Every Linux allows this many.
_PROXIES = ("http_proxy", "https_proxy", "ftp_proxy")
_NO_PROXIES = {spelt: "" for name in _PROXIES for spelt in (name, name.upper())}
_NEEDED_LIMITS = {"memory": "Memory", "pids": "PidsLimit"}
"""Maps each cgroup controller that a learner's code never runs without to its container option."""


@dataclass(frozen=True)
class Traits:
    """The ways in which one engine differs from another."""

    controllers: frozenset[str]
    """Which of the cgroup controllers `cpu`, `memory` and `pids` it can use."""
    is_podman: bool
    is_rootless: bool
    is_desktop: bool
    host_name: str
    kernel: str


@dataclass(frozen=True)
class FoundImage:
    id: str
    labels: Mapping[str, str]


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


def endpoint() -> str:
    """Return the address of the engine that `engine` talks to."""
    return os.environ.get("DOCKER_HOST") or ContextAPI.kwargs_from_context().get("base_url", "?")


def traits() -> Traits:
    """Raises `LabError`. An engine is asked once, because it is slow to answer this."""
    return _traits_at(endpoint())


@functools.cache
def _traits_at(_endpoint: str) -> Traits:
    with engine() as api:
        info = api.info()
        is_podman = "BuildahVersion" in info
        flags = {"cpu": "CpuCfsQuota", "memory": "MemoryLimit", "pids": "PidsLimit"}
        controllers = {name for name, flag in flags.items() if info.get(flag)}
        if is_podman:  # Its flags ignore cgroup v2 and what a user may use.
            own = api.get(f"{api.base_url}/v4.0.0/libpod/info", timeout=api.timeout).json()
            controllers = set(flags) & set(own["host"]["cgroupControllers"] or ())
    return Traits(
        frozenset(controllers),
        is_podman=is_podman,
        is_rootless="name=rootless" in (info.get("SecurityOptions") or ()),
        is_desktop=info.get("OperatingSystem") == "Docker Desktop",
        host_name=info.get("Name", ""),
        kernel=info.get("KernelVersion", ""),
    )


def find_image(api: docker.APIClient, name: str) -> FoundImage | None:
    """Let the engine resolve the name, since Podman lists `x` as `docker.io/library/x:latest`."""
    with suppress(NotFound):
        found = api.inspect_image(name)  # type: ignore[no-untyped-call]
        return FoundImage(found["Id"], (found.get("Config") or {}).get("Labels") or {})
    return None


def require_limits(kept: Mapping[str, Any] | None = None) -> None:
    """Raise `LabError` unless the engine can cap memory and processes, and `kept` has both caps.

    Rootless Docker without cgroups accepts both options, reports them as kept and ignores them.
    """
    lacking = [
        controller
        for controller, option in _NEEDED_LIMITS.items()
        if controller not in traits().controllers or (kept and (kept.get(option) or 0) <= 0)
    ]
    if lacking:
        raise LabError(
            _(
                "Docker cannot limit a program here, so none is run: it lacks the cgroup "
                "controller for {names}. Turn that on in the host's kernel, and restart Docker. "
                "A rootless engine needs cgroup v2 and systemd.",
                names=", ".join(lacking),
            )
        )


def create_confined(api: docker.APIClient, image: str, command: list[str], **options: Any) -> str:
    """Create a container whose `host_config` holds a `confinement`, and return its id.

    The options are those of `create_container`. Raises `LabError`, and leaves no container, if
    the engine drops the cap on memory or on processes. Its warnings do not tell: Docker also
    warns of harmless things, and Podman of nothing. An engine that cannot cap swap or share out
    processors is used, because a program that takes those slows others but ends nothing.
    """
    if "cpu" not in traits().controllers:  # Such an engine refuses a container that asks for it.
        for option in ("NanoCpus", "CpuShares"):
            options["host_config"].pop(option, None)
    if traits().is_podman:  # It hands out its own proxy settings, which may hold a password.
        options["environment"] = _NO_PROXIES | (options.get("environment") or {})
    created = str(api.create_container(image, command, use_config_proxy=False, **options)["Id"])
    try:
        require_limits(api.inspect_container(created)["HostConfig"])
    except LabError:
        api.remove_container(created, force=True)
        raise
    return created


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
            Ulimit(name="nofile", soft=_OPEN_FILES, hard=_OPEN_FILES),
        ],
        "tmpfs": {"/tmp": f"size={file_bytes},mode=1777"},
        "shm_size": file_bytes,
    }
