"""A lab with PostgreSQL, and two graders and workers from docker/more-machines.yml.

They all share this machine and its engine, and reach each other at its address on a new bridge.
"""

import glob
import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from stoplab.hosting.engine import compose_command
from stoplab.hosting.ports import free_ports

from bench.throwaway import Throwaway, docker, new_name, throwaway

_FILE = Path(__file__).parents[1] / "docker" / "more-machines.yml"


@contextmanager
def postgresql_server(address: str) -> Iterator[str]:
    """Start a server of our own, and yield its URL. It refuses to run as root."""
    programs = os.path.dirname(max(glob.glob("/usr/lib/postgresql/*/bin/initdb")))
    user, port = "postgres" if os.geteuid() == 0 else None, free_ports(1)[0]
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(name: str, *words: str) -> None:
            command = [f"{programs}/{name}", "-D", f"{folder}/data", *words]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(password := secrets.token_hex(16))
        options = ("--pwfile=password", "--no-sync", "--encoding=UTF8", "--locale=C")
        run("initdb", "--username=lab", "--auth=trust", *options)
        Path(folder, "data", "pg_hba.conf").write_text("host all lab all password\n")
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-h {address} -p {port} -k {folder}")
        try:
            yield f"postgresql://lab:{password}@{address}:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@contextmanager
def on_more_machines() -> Iterator[Throwaway]:
    gateway = "--format={{(index .IPAM.Config 0).Gateway}}"
    with ExitStack() as stack:
        network = docker("network", "create", new_name()).strip()
        stack.callback(docker, "network", "rm", network)
        address, ports = docker("network", "inspect", network, gateway).strip(), free_ports(2)
        lab = stack.enter_context(
            throwaway(
                LAB_DATABASE_URL=stack.enter_context(postgresql_server(address)),
                LAB_GRADER_URL=",".join(f"http://{address}:{port}" for port in ports),
                LAB_GRADER_TOKEN=secrets.token_hex(16),
                LAB_WORKERS="0",
            )
        )
        for port in ports:
            own = {"LAB_NAME": f"{lab.name}-{port}", "LAB_BIND": address, "LAB_PORT": str(port)}
            variables = {**lab.environment, **own, "LAB_WORKERS": ""}
            compose = [*compose_command(), "-f", str(_FILE), "-p", own["LAB_NAME"]]
            stack.callback(subprocess.run, [*compose, "down", "--volumes"], env=variables)
            subprocess.run([*compose, "up", "-d"], env=variables, check=True)
            grader = subprocess.check_output([*compose, "ps", "-q", "grader"], env=variables)
            lab.other_graders.append(grader.decode().strip())
        yield lab
