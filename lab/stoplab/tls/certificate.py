"""A certificate with its key, and what the lab is told about the one in use."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes

from stoplab.messages import _
from stoplab_ai.frozen import Frozen
from stoplab_ai.text import Text

SERVED_FILE = "served.json"


@dataclass(frozen=True)
class KeyPair:
    chain: tuple[x509.Certificate, ...]
    """The key's own certificate comes first."""
    key: PrivateKeyTypes

    @property
    def expires(self) -> datetime:
        return self.chain[0].not_valid_after_utc

    @property
    def chain_pem(self) -> str:
        return b"".join(one.public_bytes(serialization.Encoding.PEM) for one in self.chain).decode()

    @property
    def key_pem(self) -> str:
        return self.key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        ).decode()


class Issuer(StrEnum):
    PUBLIC = "public"
    SCHOOL = "school"
    LAB = "lab"


class Served(Frozen):
    """The `https` service keeps this in a file for as long as it runs. It holds no key."""

    issuer: Issuer
    expires: datetime
    authority: str = ""
    """The certificate of the lab's own authority, if that is the issuer."""

    @classmethod
    def read(cls, folder: Path) -> "Served | None":
        try:
            return cls.model_validate_json((folder / SERVED_FILE).read_bytes())
        except FileNotFoundError:
            return None

    @property
    def fingerprint(self) -> str:
        authority = x509.load_pem_x509_certificate(self.authority.encode())
        return authority.fingerprint(hashes.SHA256()).hex(" ").upper()

    @property
    def in_words(self) -> Text:
        return {
            Issuer.PUBLIC: _("The certificate is a public one, which renews itself."),
            Issuer.LAB: _("The certificate is from the lab's own authority."),
            Issuer.SCHOOL: _(
                "The certificate is your school's, and lasts until {day}.", day=self.expires.date()
            ),
        }[self.issuer]
