"""Makes a sandbox of the kind that a command or a setting names."""

import atexit

from stoplab_grader.sandbox.docker.container import DockerSandbox
from stoplab_grader.sandbox.docker.pool import Pool
from stoplab_grader.sandbox.interface import Sandbox, SandboxKind
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.sandbox.processors import Processors


def create_sandbox(
    kind: SandboxKind, image: str, owner: str, processors: Processors | None = None
) -> Sandbox:
    """Return a sandbox whose containers are labelled with `owner`.

    A service passes its `processors`, on which spare containers are then started.
    """
    if kind is SandboxKind.PROCESS:
        return ProcessSandbox()
    assert kind is SandboxKind.DOCKER, f"Nothing creates a {kind} sandbox."
    sandbox = DockerSandbox(image, owner)
    if not processors:
        sandbox.sweep(everything=False)
        return sandbox
    pool = Pool(sandbox, processors=processors)
    pool.start()
    atexit.register(pool.close)
    return pool
