"""Reads the certificate that a school has given the lab, and says what is wrong with it."""

from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import serialization

from stoplab.messages import _
from stoplab.tls.authority import subject_name
from stoplab.tls.certificate import KeyPair
from stoplab_grader.errors import InputError


def read_school_certificate(file: Path, key_file: Path, host: str) -> KeyPair:
    """Read a chain in any order, and its key, maybe from the same file. Raises `InputError`."""
    try:
        chain = x509.load_pem_x509_certificates(content := _read(file))
    except ValueError as error:
        if b"PRIVATE KEY" in content:
            text = _(
                "{path} holds only a key. Name it in LAB_CERTIFICATE_KEY, and the certificate in "
                "LAB_CERTIFICATE."
            )
            raise InputError(text.format(path=file)) from error
        text = _(
            "{path} holds no certificate in PEM form, which begins with BEGIN CERTIFICATE. Convert "
            "a .pfx file with `openssl pkcs12 -nodes -in FILE -out lab.pem`, and a .cer or .der "
            "file with `openssl x509 -inform der -in FILE -out lab.pem`."
        )
        raise InputError(text.format(path=file)) from error
    try:
        key = serialization.load_pem_private_key(_read(key_file), None)
    except TypeError as error:
        text = _(
            "The key in {path} has a password, and the lab must start with nobody there to type "
            "it. Make a copy without one: openssl pkey -in FILE -out lab.key"
        )
        raise InputError(text.format(path=key_file)) from error
    except ValueError as error:
        text = _("{path} holds no private key. Name the key's file in LAB_CERTIFICATE_KEY.")
        raise InputError(text.format(path=key_file)) from error
    own = next((one for one in chain if one.public_key() == key.public_key()), None)
    if own is None:
        text = _(
            "The key in {key} does not belong to the certificate in {path}. Give the key with "
            "which that certificate was requested."
        )
        raise InputError(text.format(key=key_file, path=file))
    if not (names := _names_in(own)):
        text = _(
            "The certificate in {path} has no subject alternative name, and browsers accept none "
            "without one. Get one that has {host} there."
        )
        raise InputError(text.format(path=file, host=host))
    wildcard = isinstance(subject_name(host), x509.DNSName) and f"*.{host.partition('.')[2]}"
    if host not in names and wildcard not in names:
        text = _(
            "The certificate in {path} is not for {host}. The names in it are: {names}. Give one "
            "of those to `lab up --url`, or get a certificate for this one."
        )
        raise InputError(text.format(path=file, host=host, names=", ".join(names)))
    return KeyPair((own, *(other for other in chain if other != own)), key)


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        text = _(
            "{path} cannot be read ({reason}). Name the certificate's file in LAB_CERTIFICATE, or "
            "set that to auto to let the lab get one itself."
        )
        raise InputError(text.format(path=file, reason=error.strerror)) from error


def _names_in(certificate: x509.Certificate) -> list[str]:
    """Browsers look only at the alternative names, and not at the subject."""
    return [
        str(name.value).lower()
        for extension in certificate.extensions
        if isinstance(extension.value, x509.SubjectAlternativeName)
        for name in extension.value
    ]
