"""Finds out whether a port on loopback can be used."""

import socket

from stoplab.messages import _
from stoplab_grader.errors import InputError


def is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def free_ports(count: int) -> list[int]:
    servers = [socket.create_server(("127.0.0.1", 0)) for _index in range(count)]
    ports = [server.getsockname()[1] for server in servers]
    for server in servers:
        server.close()
    return ports


def require_free(port: int) -> None:
    if not is_free(port):
        raise InputError(
            _(
                "Port {port} is taken. Stop the program that uses it, or choose another port: "
                "LAB_PORT={other} lab up",
                port=port,
                other=8080 if port != 8080 else 8081,
            )
        )
