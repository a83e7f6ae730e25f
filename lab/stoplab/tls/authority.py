"""The lab's own certificate authority, for a school that has no other certificate.

Devices are asked to trust it, so it is constrained to the lab's name. Whoever stole its key
could not pose as any other site.
"""

import os
from collections.abc import Sequence
from datetime import datetime, timedelta
from ipaddress import ip_address, ip_network
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from stoplab.tls.certificate import KeyPair

_AUTHORITY_LASTS, _SERVER_LASTS = timedelta(days=20 * 365), timedelta(days=390)
_RENEWAL, _SLOW_CLOCKS = timedelta(days=60), timedelta(days=2)


def own_certificates(folder: Path, host: str, at: datetime) -> tuple[KeyPair, KeyPair]:
    """Return the host's authority and its server's certificate, which is renewed in good time."""
    authority_file, server_file = folder / f"{host}.authority.pem", folder / f"{host}.pem"
    authority = _stored(authority_file) or _store(authority_file, _new_authority(host, at))
    server = _stored(server_file)
    # One that has not begun was made while the machine's clock was ahead.
    if not server or not server.chain[0].not_valid_before_utc <= at < server.expires - _RENEWAL:
        server = _store(server_file, _new_server(host, authority, at))
    return authority, server


def subject_name(host: str) -> x509.DNSName | x509.IPAddress:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _new_authority(host: str, at: datetime) -> KeyPair:
    if isinstance(subject_name(host), x509.IPAddress):
        only = x509.NameConstraints(
            [x509.IPAddress(ip_network(host)), x509.DNSName("invalid")], None
        )
    else:
        addresses = [x509.IPAddress(ip_network(every)) for every in ("0.0.0.0/0", "::/0")]
        only = x509.NameConstraints([x509.DNSName(host)], addresses)
    signs_certificates = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    extensions = [x509.BasicConstraints(ca=True, path_length=0), signs_certificates, only]
    return _issue(f"Stoplab {at:%Y-%m-%d} {host}"[:64], extensions, None, at, _AUTHORITY_LASTS)


def _new_server(host: str, authority: KeyPair, at: datetime) -> KeyPair:
    names = x509.SubjectAlternativeName([subject_name(host)])
    return _issue("Stoplab server", [names], authority, at, _SERVER_LASTS)


def _issue(
    name: str,
    extensions: Sequence[x509.ExtensionType],
    authority: KeyPair | None,
    at: datetime,
    lasts: timedelta,
) -> KeyPair:
    key = ec.generate_private_key(ec.SECP256R1())
    signer = authority.key if authority else key
    assert isinstance(signer, ec.EllipticCurvePrivateKey)
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
    builder = x509.CertificateBuilder(
        issuer_name=authority.chain[0].subject if authority else subject,
        subject_name=subject,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=at - _SLOW_CLOCKS,
        not_valid_after=at + lasts,
    )
    for extension in extensions:
        builder = builder.add_extension(extension, critical=authority is None)
    for extension in (
        x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]),
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()),
    ):
        builder = builder.add_extension(extension, critical=False)
    return KeyPair((builder.sign(signer, hashes.SHA256()),), key)


def _stored(file: Path) -> KeyPair | None:
    if not file.exists():
        return None
    pem = file.read_bytes()
    key = serialization.load_pem_private_key(pem, None)
    return KeyPair((x509.load_pem_x509_certificate(pem),), key)


def _store(file: Path, pair: KeyPair) -> KeyPair:
    draft = file.with_suffix(".part")
    draft.touch(0o600)
    draft.write_text(pair.chain_pem + pair.key_pem)
    os.replace(draft, file)
    return pair
