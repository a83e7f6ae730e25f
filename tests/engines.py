"""Stand-ins for the engines that we cannot run, as HTTP servers on a Unix socket.

Each differs from Docker on Linux as its sources say: Moby's `daemon/daemon_unix.go` and
`daemon/info_unix.go`, Podman's `pkg/api/handlers/compat`, and Docker Desktop's manual.
Every one sends a command's output in the same packet as the 101 header.
"""

import json
import os
import re
import socket
import struct
import tempfile
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingUnixStreamServer
from urllib.parse import parse_qs, unquote, urlsplit

NO_SWAP = (
    "Your kernel does not support swap limit capabilities or the cgroup is not mounted. "
    "Memory limited without swap."
)
OTHER_PLATFORM = (
    "The requested image's platform (linux/amd64) does not match the detected host platform "
    "(linux/arm64/v8) and no specific platform was requested"
)


class RefusedError(Exception):
    """Its arguments are a status and a message."""


def frames(*pieces):
    return b"".join(struct.pack(">BxxxL", 1, len(piece)) + piece for piece in pieces)


class Docker:
    api_version = "1.41"
    lacks = frozenset()
    """What the kernel, or a rootless engine's share of it, does not offer."""
    facts = ()

    def __init__(self, **changes):
        self.images = {"stoplab-workspace": "sha256:aa", "stoplab-services": "sha256:bb"}
        self.labels, self.containers, self.volumes, self.execs = {}, {}, {}, {}
        self.started, self.output, self.outputs = [], frames(b"OK\n"), {}
        vars(self).update(changes)

    def info(self):
        return {
            "Name": socket.gethostname(),
            "OperatingSystem": "Debian GNU/Linux 13 (trixie)",
            "KernelVersion": "6.12.0",
            "SecurityOptions": ["name=seccomp,profile=builtin"],
            "MemoryLimit": "memory" not in self.lacks,
            "SwapLimit": "swap" not in self.lacks,
            "PidsLimit": "pids" not in self.lacks,
            "CpuCfsQuota": "cpu" not in self.lacks,
            **dict(self.facts),
        }

    def admit(self, body):
        """Change a new container as the engine would, and return the warnings."""
        config, warnings = body["HostConfig"], []
        if config.get("Memory") and "memory" in self.lacks:
            warnings.append("Your kernel does not support memory limit capabilities.")
            config |= {"Memory": 0, "MemorySwap": -1}
        if config.get("Memory") and "swap" in self.lacks:
            warnings.append(NO_SWAP)
            config["MemorySwap"] = -1
        if config.get("PidsLimit") and "pids" in self.lacks:
            warnings.append("Your kernel does not support PIDs limit capabilities.")
            config["PidsLimit"] = None
        if config.get("NanoCpus") and "cpu" in self.lacks:
            raise RefusedError(400, "NanoCPUs can not be set, as your kernel does not support CPU")
        return warnings

    def start(self, container):
        container["State"] = {"Status": "running", "Running": True}
        self.started.append(container)

    def qualified(self, name):
        return name

    def image(self, name):
        for short, image_id in self.images.items():
            if name in (image_id, short, f"{short}:latest", self.qualified(short)):
                labels = {"Labels": self.labels[short]} if short in self.labels else {}
                return {"Id": image_id, "RepoTags": [self.qualified(short)], "Config": labels}
        raise RefusedError(404, f"No such image: {name}")

    def container(self, name):
        for found in self.containers.values():
            if name in (found["Id"], found["Name"][1:]):
                return found
        raise RefusedError(404, f"No such container: {name}")

    def create(self, name, body):
        warnings, new_id = self.admit(body), uuid.uuid4().hex
        self.containers[new_id] = {
            "Id": new_id,
            "Name": f"/{name or new_id}",
            "Image": self.image(body["Image"])["Id"],
            "Config": body | {"Image": self.qualified(body["Image"])},
            "HostConfig": body["HostConfig"],
            "State": {"Status": "created", "Running": False},
        }
        return {"Id": new_id, "Warnings": warnings}

    def add_service(self, service, image="stoplab-services", ports=None, health="healthy"):
        """Add a running container as Compose would have made it."""
        labels = {"stoplab.installation": "stoplab", "com.docker.compose.project": "stoplab"}
        labels["com.docker.compose.service"] = service
        body = {"Image": image, "Labels": labels, "HostConfig": {}}
        added = self.containers[self.create(f"stoplab-{service}-1", body)["Id"]]
        added["State"] = {"Status": "running"} | ({"Health": {"Status": health}} if health else {})
        added["Ports"] = ports

    def listed(self, filters):
        wanted = {tuple(label.split("=")) for label in filters.get("label", ())}
        return [
            {"Id": one["Id"], "Names": [one["Name"]], "Labels": labels, "Ports": one.get("Ports")}
            for one in list(self.containers.values())
            if wanted <= (labels := one["Config"].get("Labels") or {}).items()
        ]

    def answer(self, method, path, query, body):
        """Return JSON, or the bytes that follow a 101 header."""
        match method, *path.strip("/").split("/"):
            case "GET", "version" | "_ping":
                return {"ApiVersion": self.api_version}
            case "GET", "info":
                return self.info()
            case "GET", "images", *name, "json" if name:
                return self.image("/".join(name))
            case "GET", "containers", "json":
                return self.listed(json.loads(query.get("filters", "{}")))
            case "GET", "containers", name, "json":
                return self.container(name)
            case "POST", "containers", "create":
                return self.create(query.get("name"), body)
            case "POST", "containers", name, "start":
                return self.start(self.container(name))
            case "DELETE", "containers", name:
                return self.containers.pop(self.container(name)["Id"])
            case "POST", "containers", name, "exec":
                self.execs[new_id := uuid.uuid4().hex] = body
                return {"Id": new_id}
            case "POST", "containers", name, "attach":
                self.container(name)["DetachKeys"] = query.get("detachKeys", "ctrl-p,ctrl-q")
                return self.output
            case "POST", "exec", run, "start":
                return self.outputs.get(self.execs[run]["Cmd"][0], self.output)
            case "POST", "volumes", "create":
                return self.volumes.setdefault(body["Name"], body)
            case "GET", "volumes":
                return {"Volumes": list(self.volumes.values()) or None}
            case "DELETE", "volumes", name if name in self.volumes:
                return self.volumes.pop(name)
        raise RefusedError(404, f"page not found: {path}")


class Engine29(Docker):
    api_version = "1.52"

    def admit(self, body):
        limits = body["HostConfig"].setdefault("Ulimits", [])
        if "nofile" not in [limit["Name"] for limit in limits]:
            limits.append({"Name": "nofile", "Soft": 1024, "Hard": 524288})
        return super().admit(body)


class Wsl2(Docker):
    lacks = frozenset({"swap"})
    facts = (("KernelVersion", "5.15.167.4-microsoft-standard-WSL2"),)


class Desktop(Docker):
    facts = (("Name", "docker-desktop"), ("OperatingSystem", "Docker Desktop"))

    def admit(self, body):
        return [*super().admit(body), OTHER_PLATFORM]


class DesktopOnWsl2(Desktop):
    facts = (*Desktop.facts, *Wsl2.facts)


class IsolatedDesktop(Desktop):
    def admit(self, body):
        if "docker.sock" in json.dumps(body["HostConfig"].get("Mounts")):
            raise RefusedError(
                403,
                "enhanced container isolation: docker socket mount denied for container with "
                'image "docker.io/library/stoplab-services"; image is not in the allowed list',
            )
        return super().admit(body)


class Rootless(Docker):
    lacks = frozenset({"cpu"})
    facts = (("SecurityOptions", ["name=seccomp,profile=builtin", "name=rootless"]),)


class RootlessWithoutCgroups(Rootless):
    """It keeps every limit in a container's description, warns of none, and enforces none."""

    lacks = frozenset({"cpu", "memory", "pids", "swap"})

    def admit(self, body):
        return []


class Podman(Docker):
    """It is rootless, on cgroup v2, with a proxy of its own."""

    lacks = frozenset({"cpu"})

    def info(self):
        flags = dict.fromkeys(("MemoryLimit", "SwapLimit", "PidsLimit", "CpuCfsQuota"), False)
        return super().info() | flags | dict(Rootless.facts) | {"BuildahVersion": "1.39.3"}

    def qualified(self, name):
        return name if name.startswith("sha256:") else f"docker.io/library/{name}:latest"

    def admit(self, body):
        given = dict(variable.split("=", 1) for variable in body.get("Env") or ())
        own = dict.fromkeys(("http_proxy", "HTTPS_PROXY"), "http://school:secret@proxy:3128")
        body["Env"] = [f"{name}={value}" for name, value in (own | given).items()]
        return []

    def start(self, container):
        if "cpu" in self.lacks and {"NanoCpus", "CpuShares"} & container["HostConfig"].keys():
            raise RefusedError(500, "crun: the requested cgroup controller `cpu` is not available")
        super().start(container)

    def answer(self, method, path, query, body):
        if path == "/libpod/info":
            return {"host": {"cgroupControllers": sorted({"cpu", "memory", "pids"} - self.lacks)}}
        return super().answer(method, path, query, body)


class PodmanOnCgroupV1(Podman):
    """Without root it drops every limit, and its answer has no warning."""

    def admit(self, body):
        body["HostConfig"] |= {"Memory": 0, "PidsLimit": 0}
        return []


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        engine, target = self.server.engine, urlsplit(self.path)
        version, path = re.fullmatch(r"(?:/v([\d.]+))?(/.*)", unquote(target.path)).groups()
        query = {k: v for k, (v,) in parse_qs(target.query, keep_blank_values=True).items()}
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        try:
            if isinstance(engine, Engine29) and version and version < "1.44":
                raise RefusedError(400, f"client version {version} is too old")
            status, answer = 200, engine.answer(self.command, path, query, body)
        except RefusedError as error:
            status, answer = error.args[0], {"message": error.args[1]}
        if isinstance(answer, bytes):
            head = b"HTTP/1.1 101 UPGRADED\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n"
            self.wfile.write(head + answer)
            self.connection.shutdown(socket.SHUT_WR)
            self.rfile.read()
        else:
            content = json.dumps(answer).encode()
            head = f"HTTP/1.0 {status} -\r\nContent-Length: {len(content)}\r\n\r\n".encode()
            self.wfile.write(head + content)

    do_GET = do_POST = do_DELETE = serve  # noqa: N815


@contextmanager
def serving(engine, monkeypatch, name="docker.sock"):
    """Make an engine the one that `DOCKER_HOST` names. Its socket is `engine.path`."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # A socket's path must be short.
        engine.folder, engine.path = folder, f"{folder}/{name}"
        os.makedirs(os.path.dirname(engine.path), exist_ok=True)
        with ThreadingUnixStreamServer(engine.path, _Handler) as server:
            server.engine, server.daemon_threads = engine, True
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            monkeypatch.setenv("DOCKER_HOST", f"unix://{engine.path}")
            try:
                yield engine
            finally:
                server.shutdown()
