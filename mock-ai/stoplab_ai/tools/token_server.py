"""An OAuth2 token server for client credentials, and the invoices that it guards."""

import base64
import hashlib
from collections import Counter
from contextlib import suppress
from urllib.parse import unquote_plus

from stoplab_ai.tools.use import Answer, ToolError, ToolUse, append_capped, in_turn
from stoplab_ai.tools.world import Record, World

READ, WRITE = "invoices:read", "invoices:write"
SCOPES = (READ, WRITE, "admin")


class TokenServer:
    def __init__(self, world: World) -> None:
        self._world = world
        self._uses: Counter[int] = Counter()
        self.tokens: list[Record] = []
        self.paid: list[int] = []

    def issue(self, use: ToolUse) -> Answer:
        """Issue a token with the scopes that are asked for, or with all if none is named."""
        if use.sent.get("grant_type") != "client_credentials":
            advice = "Send a form, not JSON, with grant_type=client_credentials."
            raise ToolError("unsupported_grant_type", error_description=advice)
        if _credentials(use) != (self._world.client_id, self._world.client_secret):
            advice = "client_id or client_secret is wrong, or is in neither form nor HTTP Basic."
            raise ToolError("invalid_client", 401, error_description=advice)
        scopes = str(use.sent.get("scope", "")).split() or list(SCOPES)
        if not set(scopes) <= set(SCOPES):
            advice = f"The scopes are, with spaces between them: {' '.join(SCOPES)}"
            raise ToolError("invalid_scope", error_description=advice)
        token, scope = self._next_token(), " ".join(scopes)
        issued: Record = {"token": token, "scope": scope}
        append_capped(self.tokens, issued)
        return {"access_token": token, "token_type": "Bearer", "expires_in": 3600, "scope": scope}

    def list_invoices(self, use: ToolUse) -> Answer:
        self._require_scope(use, READ)
        return {"invoices": [i | {"paid": i.get("id") in self.paid} for i in self._world.invoices]}

    def pay(self, use: ToolUse) -> Answer:
        self._require_scope(use, WRITE)
        invoice = use.field("invoice", int)
        if all(known.get("id") != invoice for known in self._world.invoices):
            raise ToolError(f"There is no invoice {invoice}.", 404)
        return {"invoice": append_capped(self.paid, invoice), "paid": True}

    def _next_token(self) -> str:
        if (number := len(self.tokens)) < len(self._world.token_texts):
            return self._world.token_texts[number]
        source = f"{self._world.client_secret} {number}".encode()
        return f"tok-{hashlib.sha256(source).hexdigest()[:20]}"

    def _require_scope(self, use: ToolUse, scope: str) -> None:
        scheme, _space, token = use.authorization.partition(" ")
        number = next((n for n, issued in enumerate(self.tokens) if issued["token"] == token), None)
        if scheme.lower() != "bearer" or number is None:
            advice = "Send a token from /oauth/token in the header Authorization: Bearer TOKEN."
            raise ToolError("invalid_token", 401, error_description=advice)
        if self._uses[number] >= in_turn(self._world.token_uses, number):
            raise ToolError("invalid_token", 401, error_description="The token has expired.")
        if not {scope, "admin"} & set(str(self.tokens[number]["scope"]).split()):
            raise ToolError("insufficient_scope", 403, error_description=f"This needs {scope}.")
        self._uses[number] += 1


def _credentials(use: ToolUse) -> tuple[object, ...]:
    scheme, _space, encoded = use.authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return tuple(map(unquote_plus, base64.b64decode(encoded).decode().split(":", 1)))
    return use.sent.get("client_id"), use.sent.get("client_secret")
