"""Runs a WSGI app on gunicorn, the web server of every service."""

import gc
import os
import resource
from collections.abc import Callable
from contextlib import suppress
from wsgiref.types import WSGIApplication

from gunicorn.app.base import BaseApplication


class Server(BaseApplication):  # type: ignore[misc]
    """There is one worker process, because scenarios, terminals and the queue live in memory."""

    def __init__(
        self, address: str, load: Callable[[], WSGIApplication], **options: object
    ) -> None:
        self._load = load
        self._options = {
            "bind": address,
            # Gunicorn read its defaults at import, which was before the service gave up root.
            "user": os.geteuid(),
            "group": os.getegid(),
            "workers": 1,
            # A terminal holds a thread, and so do a page that awaits a report and a delayed reply.
            "threads": 1000,
            "worker_connections": 2000,
            "timeout": 120,
            "graceful_timeout": 2,
            "loglevel": "warning",
            "control_socket_disable": True,
            **options,
        }
        # Newer engines allow a container 1,024 open files, and each learner needs several.
        with suppress(ValueError, OSError):
            most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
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
