"""Brings back a person's files from a backup, into a workspace in which they may be at work."""

import hashlib
import tarfile
import tempfile
from collections import Counter
from typing import IO

from stoplab.backup.reading import OpenBackup
from stoplab.messages import _
from stoplab.workspaces.service import Workspaces
from stoplab_ai.text import Text


def bring_back_files(
    backup: OpenBackup, workspaces: Workspaces, person: str, holder: str
) -> list[Text]:
    """Put missing files back. One that has changed stays, and the old one goes into a folder."""
    folder, present, counts = f"restored-{backup.manifest.made:%Y-%m-%d}", {}, Counter[bool]()
    if holder in workspaces.with_files():
        with workspaces.packed(holder) as (archive, _troubles):
            present = digests(archive)
    with backup.files_of(person) as archive:
        old = digests(archive)
    with tempfile.TemporaryFile(dir=backup.database.parent) as wanted:
        with (
            backup.files_of(person) as archive,
            tarfile.open(fileobj=archive, mode="r|") as source,
            tarfile.open(fileobj=wanted, mode="w") as target,
        ):
            for member in (one for one in source if one.name in old):
                name, has_changed = member.name, member.name in present
                if old[name] in (
                    present.get(name),
                    has_changed and present.get(f"{folder}/{name}"),
                ):
                    continue
                content = source.extractfile(member)
                member.name, member.pax_headers = f"{folder}/{name}" if has_changed else name, {}
                target.addfile(member, content)
                counts[has_changed] += member.isfile()
        if counts:
            workspaces.unpack(holder, wanted)
    missing = _("Files that were missing and are back: {count}.", count=counts[False])
    changed = _(
        "Files that have changed since: {count}. They are left as they are, and the backup's are "
        "in the folder {folder} of their lab.",
        count=counts[True],
        folder=folder,
    )
    return [missing] * bool(counts[False]) + [changed] * bool(counts[True])


def digests(archive: IO[bytes]) -> dict[str, bytes]:
    """Return a digest of each file by its path. Every folder has the same one."""
    found = {}
    with tarfile.open(fileobj=archive, mode="r|") as tar:
        for member in tar:
            if member.isdir():
                found[member.name] = b"folder"
            elif member.isfile() and (content := tar.extractfile(member)):
                digest = hashlib.sha256()
                while piece := content.read(65536):
                    digest.update(piece)
                found[member.name] = digest.digest()
    return found
