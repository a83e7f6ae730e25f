"""A printable sheet of personal links. It has its own address, so it survives a reload.

No link is stored. Each is derived from the sheet's key, its maker and the person it is for.
"""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from flask import redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from stoplab.accounts import sign_ins
from stoplab.accounts.tokens import derived_code
from stoplab.web.context import lab, me, wants_json


@dataclass(frozen=True)
class LinkSheet:
    key: str = field(default_factory=lambda: secrets.token_hex(16))

    def add(self, session: Session, person: str) -> None:
        sign_ins.new_link(session, person, self._token(person))

    def go_to(self, endpoint: str, **values: Any) -> ResponseReturnValue:
        address = url_for(endpoint, key=self.key, **values)
        return {"sheet": address} if wants_json() else redirect(address, 303)

    def show(
        self, session: Session, people: Iterable[tuple[str, str]], heading: str, back: str
    ) -> ResponseReturnValue:
        """Show the links that still work. `people` holds pairs of an id and a name."""
        linked = sign_ins.people_with_links(session)
        tokens = ((self._token(person), name) for person, name in people if person in linked)
        links = [
            {"name": name, "link": f"{lab().settings.address}/link/{token}"}
            for token, name in tokens
            if sign_ins.find_by_link(session, token)
        ]
        if wants_json():
            return {"links": links}
        days = sign_ins.LINK_DAYS
        return render_template("links.html", links=links, heading=heading, back=back, days=days)

    def _token(self, person: str) -> str:
        return derived_code(lab().secret, f"link {self.key} {me().id} {person}", 4)
