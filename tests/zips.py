"""Zips of the tiny module, as an instructor would upload them."""

import io
import textwrap
import zipfile

from tests.tiny import FILES


def tiny_files(*edits):
    files = {path: textwrap.dedent(text).lstrip("\n") for path, text in FILES.items()}
    for path, old, new in edits:
        assert old in files.get(path, "")
        files[path] = files.get(path, "").replace(old, new, 1)
    return {path: text.encode() for path, text in files.items()}


def zip_of(files, folder=""):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(folder + path if isinstance(path, str) else path, content)
    return buffer.getvalue()
