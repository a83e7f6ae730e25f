"""Runs a WSGI app on gunicorn, the web server of every service."""

import gc
import os
import resource
from collections.abc import Callable
from contextlib import suppress
from wsgiref.types import WSGIApplication

from gunicorn.app.base import BaseApplication

from stoplab.services.connections import PATIENCE, Worker

# A terminal holds a thread, and so do a page that awaits a report and a delayed reply. An idle
# connection holds only a file, and on plain HTTP each browser keeps six.
_THREADS, _CONNECTIONS = 1000, 4000


class Server(BaseApplication):  # type: ignore[misc]
    """There is one worker process, because scenarios, terminals and the queue live in memory."""

    def __init__(
        self, address: str, load: Callable[[], WSGIApplication], **options: object
    ) -> None:
        self._load = load
        connections = min(_CONNECTIONS, _raise_file_limit() // 2)  # The app needs files too.
        self._options = {
            "bind": address,
            # Gunicorn read its defaults at import, which was before the service gave up root.
            "user": os.geteuid(),
            "group": os.getegid(),
            "workers": 1,
            "worker_class": Worker,
            "threads": min(_THREADS, connections - 1),
            "worker_connections": connections,
            "keepalive": PATIENCE,
            "timeout": 120,
            "graceful_timeout": 2,
            "forwarder_headers": "",  # No header may change a request's path.
            "loglevel": "warning",
            "control_socket_disable": True,
            **options,
        }
        super().__init__()

    def load(self) -> WSGIApplication:
        app = self._load()
        # By default the collector walks the course, or a large gradebook, again and again.
        gc.freeze()
        gc.set_threshold(50_000)
        return app

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)


def _raise_file_limit() -> int:
    """Return how many files may be open. Engine 29 starts a container with a limit of 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return 2 * _CONNECTIONS
    # Where the hard limit is "unlimited", the system refuses that value. macOS may allow 10,240.
    for wanted in (10_240, 65_536):
        wanted = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]
