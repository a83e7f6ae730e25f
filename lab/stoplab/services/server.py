"""Runs a WSGI app on gunicorn, the web server of every service."""

import os
from collections.abc import Callable
from wsgiref.types import WSGIApplication

from gunicorn.app.base import BaseApplication


class Server(BaseApplication):  # type: ignore[misc]
    """There is one worker process, because scenarios, terminals and the queue live in memory."""

    def __init__(
        self, address: str, load: Callable[[], WSGIApplication], **options: object
    ) -> None:
        self.load = load
        self._options = {
            "bind": address,
            # Gunicorn read its defaults at import, which was before the service gave up root.
            "user": os.geteuid(),
            "group": os.getegid(),
            "workers": 1,
            "threads": 500,  # An open terminal holds a thread, and so does a delayed reply.
            "timeout": 120,
            "graceful_timeout": 2,
            "loglevel": "warning",
            "control_socket_disable": True,
            **options,
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)
