"""Chooses the certificate to serve, and writes Caddy's configuration for it."""

from datetime import datetime
from pathlib import Path
from typing import Any

from cryptography import x509

from stoplab.settings import PublicUrl
from stoplab.tls.authority import own_certificates
from stoplab.tls.certificate import Issuer, KeyPair, Served

ACME_DIRECTORY = "https://acme-v02.api.letsencrypt.org/directory"
HTTP_PORT, HTTPS_PORT = 8080, 8443
_LAB = "lab:8000"
_LAB_IS_AWAY = (
    "The lab is not answering. It may be starting: load this page again in a minute.\n"
    "El laboratorio no responde. Puede que esté arrancando: recarga la página en un minuto.\n"
)


def choose(
    url: PublicUrl, school: KeyPair | None, folder: Path, at: datetime
) -> tuple[Served, KeyPair | None]:
    """Return what to serve, with its key unless Caddy keeps that.

    Caddy could fall back on an authority itself, but it would serve nothing until the public one
    had refused, and it would drop a good public certificate when one renewal failed.
    """
    if school:
        return Served(issuer=Issuer.SCHOOL, expires=school.expires), school
    for file in folder.glob(f"caddy/certificates/*/{url.host}/{url.host}.crt"):
        expires = x509.load_pem_x509_certificate(file.read_bytes()).not_valid_after_utc
        if url.may_be_public and expires > at:
            return Served(issuer=Issuer.PUBLIC, expires=expires), None
    authority, server = own_certificates(folder, url.host, at)
    return Served(issuer=Issuer.LAB, expires=server.expires, authority=authority.chain_pem), server


def configuration(
    url: PublicUrl, issuer: Issuer, pair: KeyPair | None, folder: Path, health_address: str
) -> dict[str, Any]:
    certificates: dict[str, object] = {}
    if pair:
        certificates["load_pem"] = [{"certificate": pair.chain_pem, "key": pair.key_pem}]
    if url.may_be_public and issuer is not Issuer.SCHOOL:
        certificates["automate"] = [url.host]
    challenges = {"http": {"alternate_port": HTTP_PORT}, "tls-alpn": {"alternate_port": HTTPS_PORT}}
    acme = {"module": "acme", "ca": ACME_DIRECTORY, "challenges": challenges}
    servers = {"https": _https(url), "http": _http(url), "health": _health(health_address)}
    # The address of a failed request may be a personal link.
    encoder = {"format": "filter", "fields": {"request": {"filter": "delete"}}}
    return {
        "admin": {"disabled": True, "config": {"persist": False}},
        "storage": {"module": "file_system", "root": str(folder / "caddy")},
        "logging": {
            "logs": {
                "default": {
                    "level": "ERROR",
                    "encoder": encoder | {"wrap": {"format": "console", "time_key": ""}},
                }
            }
        },
        "apps": {
            "tls": {
                "certificates": certificates,
                "automation": {"policies": [{"issuers": [acme]}]},
            },
            "http": {
                "http_port": HTTP_PORT,
                "https_port": HTTPS_PORT,
                "grace_period": "1s",
                "servers": {
                    name: server | {"automatic_https": {"disable": True}}
                    for name, server in servers.items()
                },
            },
        },
    }


def _https(url: PublicUrl) -> dict[str, Any]:
    away = {"handler": "static_response", "status_code": 502, "body": _LAB_IS_AWAY}
    away["headers"] = {"Content-Type": ["text/plain; charset=utf-8"]}
    return {
        "listen": [f":{HTTPS_PORT}"],
        # Someone who types no https:// before a port such as 8443 is sent on to it.
        "listener_wrappers": [{"wrapper": "http_redirect"}, {"wrapper": "tls"}],
        "protocols": ["h1", "h2"],
        "read_header_timeout": "60s",
        "tls_connection_policies": [{"default_sni": url.host}],  # An IP address sends no name.
        "routes": [{"handle": [_to_the_lab()]}],
        "errors": {"routes": [{"handle": [away]}]},
    }


def _http(url: PublicUrl) -> dict[str, Any]:
    """Plain HTTP serves only the page that offers the certificate, which must open without one."""
    page = {"method": ["GET", "HEAD"], "path": ["/certificate", "/certificate.crt", "/static/*"]}
    onward = {"handler": "static_response", "status_code": 308}
    onward["headers"] = {"Location": [url.origin + "{http.request.uri}"]}
    return {
        "listen": [f":{HTTP_PORT}"],
        "read_header_timeout": "60s",
        "routes": [{"match": [page], "handle": [_to_the_lab()]}, {"handle": [onward]}],
    }


def _health(address: str) -> dict[str, Any]:
    return {"listen": [address], "routes": [{"handle": [{"handler": "static_response"}]}]}


def _to_the_lab() -> dict[str, Any]:
    return {"handler": "reverse_proxy", "upstreams": [{"dial": _LAB}]}
