"""Makes a sandbox of the kind that a command or a setting names."""

import atexit

from stoplab_grader.sandbox.docker.container import DockerSandbox
from stoplab_grader.sandbox.docker.pool import Pool
from stoplab_grader.sandbox.interface import Sandbox, SandboxKind
from stoplab_grader.sandbox.process import ProcessSandbox


def create_sandbox(kind: SandboxKind, image: str, owner: str, *, pooled: bool = False) -> Sandbox:
    """Return a sandbox whose containers are labelled with `owner`. A service wants it `pooled`."""
    if kind is SandboxKind.PROCESS:
        return ProcessSandbox()
    assert kind is SandboxKind.DOCKER, f"Nothing creates a {kind} sandbox."
    sandbox = DockerSandbox(image, owner)
    if not pooled:
        sandbox.sweep(everything=False)
        return sandbox
    pool = Pool(sandbox)
    pool.start()
    atexit.register(pool.close)
    return pool
