"""The address at which a school reaches the lab, and all that follows from it."""

import re
from dataclasses import dataclass

from stoplab.messages import _
from stoplab_grader.errors import InputError

_URL = re.compile(r"(https?)://([a-z0-9](?:[a-z0-9.-]*[a-z0-9])?)(?::([0-9]{1,5}))?/?")
_USUAL_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class PublicUrl:
    origin: str
    host: str
    port: int | None
    """The lab's own. Behind an HTTPS proxy, the address does not say it."""

    @classmethod
    def parse(cls, text: str) -> "PublicUrl":
        found = _URL.fullmatch(text.strip().lower())
        port = int(found[3] or _USUAL_PORTS[found[1]]) if found else 0
        if not found or not 1 <= port <= 65535 or found[2] == "0.0.0.0":
            raise InputError(
                _(
                    "{url} cannot be the lab's address. Give what learners will type, with no "
                    "path, such as http://192.168.1.20:8000 or https://lab.example.org",
                    url=text,
                )
            )
        scheme, host = found[1], found[2]
        origin = f"{scheme}://{host}" + ("" if port == _USUAL_PORTS[scheme] else f":{port}")
        return cls(origin, host, port if scheme == "http" else None)

    @property
    def is_behind_proxy(self) -> bool:
        return self.port is None

    @property
    def bind(self) -> str:
        is_private = self.host in ("localhost", "127.0.0.1") or self.host.endswith(".localhost")
        return "127.0.0.1" if is_private or self.is_behind_proxy else "0.0.0.0"
