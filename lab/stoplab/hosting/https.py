"""Decides whether the lab's own Caddy serves an HTTPS address, and prepares what it needs."""

import hashlib
import os
import socket
import ssl
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime

from stoplab.hosting.containers import ServiceContainer, containers
from stoplab.hosting.ports import is_taken
from stoplab.messages import _
from stoplab.settings import PublicUrl, Settings
from stoplab.tls.school import read_school_certificate
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

_HTTP, _HTTPS = 80, 443


def with_proxy(settings: Settings, existing: Mapping[str, ServiceContainer]) -> Settings:
    """Settle who serves HTTPS. Unless that was chosen, what has the port is the school's proxy."""
    if not (url := settings.public_url) or not url.is_https:
        return settings
    proxy = settings.serving.proxy
    if proxy not in ("own", "lab"):
        is_ours = settings.serving.files or not _is_anothers(url.port, existing)
        proxy = "lab" if is_ours else "own"
    if proxy == "lab" and settings.port == url.port:  # The lab's own port has to give way.
        settings = replace(settings, port=url.port + (1 if url.port < 65535 else -1))
    return replace(settings, serving=replace(settings.serving, proxy=proxy))


def compose_variables(
    settings: Settings, existing: Mapping[str, ServiceContainer]
) -> dict[str, str]:
    """Return the variables of the `https` service. Raises `InputError` if it could not serve."""
    if not (url := settings.caddy_url):
        return {}
    if _is_anothers(url.port, existing):
        text = _(
            "Port {port} is taken, so the lab cannot serve HTTPS on it. Stop the program that uses "
            "it, or add another port to the address, as in {other}. If that program is your "
            "proxy, set LAB_PROXY=own."
        )
        other = f"https://{url.host}:{8443 if url.port != 8443 else 9443}"
        raise InputError(text.format(port=url.port, other=other))
    bind = settings.serving.bind or ("127.0.0.1" if url.is_loopback else "0.0.0.0")
    has_http = url.port == _HTTPS and not _is_anothers(_HTTP, existing)
    return {
        "LAB_HTTPS_AT": f"{bind}:{url.port}",
        # Compose cannot leave a port out, so an unwanted one gets any number on loopback.
        "LAB_HTTP_AT": f"{bind}:{_HTTP}" if has_http else "127.0.0.1:",
        **_certificate_variables(settings, url),
    }


def findings(settings: Settings) -> Iterator[tuple[bool, Text]]:
    """Yield whether all is well with the way in over HTTPS, and a sentence that says so."""
    url, container = settings.public_url, containers(settings).get("https")
    if not url or not url.is_https:
        return
    if not container:
        yield True, own_proxy_needs(settings)
        return
    host = container.ports.get(url.port, "").replace("0.0.0.0", "") or "127.0.0.1"
    # This asks only whether the port leads to the lab. The service says whose certificate it has.
    context = ssl.create_default_context()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    try:
        with (
            socket.create_connection((host, url.port), 10) as plain,
            context.wrap_socket(plain, server_hostname=url.host) as secure,
        ):
            secure.sendall(f"HEAD /sign-in HTTP/1.0\r\nHost: {url.host}\r\n\r\n".encode())
            answer = secure.recv(12).decode(errors="replace")
    except OSError as error:
        answer = str(error)
    if answer.endswith(" 200"):
        yield True, _("The lab answers over HTTPS, as {url}.", url=url.origin)
    else:
        text = _("The lab does not answer over HTTPS ({reason}). See why with `lab logs https`.")
        yield False, text.format(reason=answer)


def own_proxy_needs(settings: Settings) -> Text:
    text = _("Your HTTPS proxy must pass {url} on to port {port}.")
    return text.format(url=settings.address, port=settings.port)


def _certificate_variables(settings: Settings, url: PublicUrl) -> dict[str, str]:
    if not (files := settings.serving.files):
        return {}
    pair = read_school_certificate(*files, url.host)
    if pair.expires < datetime.now(UTC):
        text = _(
            "The certificate in {path} ended on {day}. Put the new one there, or set "
            "LAB_CERTIFICATE=auto to let the lab get one itself."
        )
        raise InputError(text.format(path=files[0], day=pair.expires.date()))
    return {
        "LAB_CERTIFICATE": os.path.realpath(files[0]),
        "LAB_CERTIFICATE_KEY": os.path.realpath(files[1]),
        "LAB_CERTIFICATE_DIGEST": hashlib.sha256(pair.chain_pem.encode()).hexdigest(),
    }


def _is_anothers(port: int, existing: Mapping[str, ServiceContainer]) -> bool:
    return all(port not in ours.ports for ours in existing.values()) and is_taken(port)
