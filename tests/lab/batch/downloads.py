"""Makes downloads as schools' systems do, and reads them as `lab grade --batch` does."""

import io
import json
import stat
import textwrap
import zipfile
from contextlib import ExitStack

from stoplab.batch.layout import find_batch
from stoplab.batch.unpacking import unpack
from stoplab_grader.errors import InputError

from tests.tiny import FILES

RIGHT = textwrap.dedent(FILES["solution/agent.py"])
ALWAYS_DONE = RIGHT.replace("{reply}", "done")


def zip_of(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def notebook_of(*cells, output=""):
    outputs = [{"output_type": "stream", "text": output}]
    code = [{"cell_type": "code", "source": c.splitlines(True), "outputs": outputs} for c in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "My agent"}, *code]})


def link_called(name):
    """A key for `zip_of`, whose value is where the link leads."""
    info = zipfile.ZipInfo(name)
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return info


def write_zip(path, files):
    path.write_bytes(zip_of(files))
    return path


def write_folder(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def read(*paths):
    """Each learner with their submission, or else with the reason why they have none."""

    def submission(upload):
        try:
            return unpack(upload, {"other-module"})[0]
        except InputError as error:
            return str(error)

    with ExitStack() as stack:
        batch = find_batch(paths, {"other-module"}, stack)
        return [(upload.learner, submission(upload)) for upload in batch.uploads]


def programs(*paths):
    """By name, the text of each learner's main file, or the reason why they have none."""
    return {
        learner.name: found if isinstance(found, str) else found.files[found.entry].decode()
        for learner, found in read(*paths)
    }
