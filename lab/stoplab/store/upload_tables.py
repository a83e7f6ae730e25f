"""The tables of modules that instructors upload."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from stoplab.store.base import Base, belongs_to, now
from stoplab.store.tables import Person


class VersionState(StrEnum):
    VERIFYING = "verifying"
    FAULTY = "faulty"
    INTERRUPTED = "interrupted"
    """The lab failed while it was verifying, which says nothing about the module."""
    SOUND = "sound"
    UNVERIFIED = "unverified"
    """A lab without Docker cannot verify it."""
    DECLINED = "declined"
    APPROVED = "approved"
    """It is served. At most one version of a module has this state."""
    REPLACED = "replaced"
    WITHDRAWN = "withdrawn"

    @property
    def awaits_owner(self) -> bool:
        return self in (self.SOUND, self.UNVERIFIED)

    @property
    def may_be_approved(self) -> bool:
        return self not in (self.VERIFYING, self.FAULTY, self.INTERRUPTED, self.APPROVED)

    @property
    def may_be_verified_again(self) -> bool:
        return self in (self.FAULTY, self.INTERRUPTED)


class UploadedVersion(Base):
    __tablename__ = "uploaded_versions"

    module: Mapped[str] = belongs_to("uploads", key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    """A digest of every file's name and content."""
    created_at: Mapped[datetime] = mapped_column(default=now)
    state: Mapped[str]
    approved_at: Mapped[datetime | None]
    """When the owner last approved it. A version that was ever approved is kept."""
    reason: Mapped[str | None] = mapped_column(Text)
    """Why the owner declined or withdrew it."""
    findings: Mapped[str | None] = mapped_column(Text)
    archive: Mapped[bytes] = mapped_column(deferred=True)
    """A zip that the lab made itself, with the files in a folder of the module's name."""

    @property
    def status(self) -> VersionState:
        return VersionState(self.state)


class Upload(Base):
    """A module's name, and who may upload versions under it."""

    __tablename__ = "uploads"

    id: Mapped[str] = mapped_column(primary_key=True)
    uploader_id: Mapped[str | None] = mapped_column(ForeignKey("people.id", ondelete="SET NULL"))
    """The module outlives its uploader's account, and is then the owner's."""

    uploader: Mapped[Person | None] = relationship()
    versions: Mapped[list[UploadedVersion]] = relationship(
        cascade="all, delete-orphan", order_by=UploadedVersion.created_at.desc()
    )
    """The newest comes first."""

    @property
    def served(self) -> UploadedVersion | None:
        return next((one for one in self.versions if one.status is VersionState.APPROVED), None)
