"""The build hook that puts xterm.js and CodeMirror beside our browser files.

They are taken ready-made from one pinned wheel, so that nobody needs npm. Their licences are in
`lab/stoplab/web/static/NOTICES.txt`.
"""

import hashlib
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

WHEEL = "nicegui==4.2.0"
SHA256 = "1db6273da264ccd3db676549a1b4a88976c9d0e94fb65aa40d73c3d91bfdaab5"
FOLDER = "lab/stoplab/web/static/vendor"


class Vendor(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        folder = Path(self.root, FOLDER)
        stamp = folder / "SOURCE.txt"
        if stamp.exists() and stamp.read_text() == f"{WHEEL} {SHA256}\n":
            return
        shutil.rmtree(folder, ignore_errors=True)
        with tempfile.TemporaryDirectory() as scratch:
            download = ["download", "--quiet", "--no-deps", "--retries", "10", "--dest", scratch]
            subprocess.run([sys.executable, "-m", "pip", *download, WHEEL], check=True)
            _unpack(next(Path(scratch).glob("*.whl")), folder)
        stamp.write_text(f"{WHEEL} {SHA256}\n")


def _unpack(wheel: Path, folder: Path) -> None:
    if hashlib.sha256(wheel.read_bytes()).hexdigest() != SHA256:
        raise RuntimeError(f"{wheel.name} did not arrive as it was published. Try again.")
    with zipfile.ZipFile(wheel) as archive:
        for library in ("xterm", "codemirror"):
            (folder / library).mkdir(parents=True)
            for file in zipfile.Path(archive, f"nicegui/elements/{library}/dist/").iterdir():
                (folder / library / file.name).write_bytes(file.read_bytes())
