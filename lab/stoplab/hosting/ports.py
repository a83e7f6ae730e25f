"""Finds out whether a port can be used."""

import socket
from itertools import islice
from random import SystemRandom

from stoplab.messages import _
from stoplab_grader.errors import InputError

# These lie below the ports of outgoing connections, which could take one before we use it.
_QUIET_PORTS = range(12_000, 32_000)


def is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def is_taken(port: int) -> bool:
    """Return whether a program has the port on any address. Only root may try a low one."""
    try:
        socket.create_server(("", port)).close()
    except PermissionError:
        with socket.socket() as caller:
            return caller.connect_ex(("127.0.0.1", port)) == 0
    except OSError:
        return True
    return False


def free_ports(count: int) -> list[int]:
    candidates = SystemRandom().sample(_QUIET_PORTS, 200)
    return list(islice(filter(is_free, candidates), count))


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
