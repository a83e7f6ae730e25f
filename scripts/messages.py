"""Brings each package's Spanish catalogue into line with its code, and compiles it.

The names of packages, such as `stoplab_ai`, limit it to those.
"""

import sys
from pathlib import Path

from babel.messages import Catalog, Message, extract, mofile, pofile

ROOT = Path(__file__).parents[1]
PACKAGES = (ROOT / "mock-ai/stoplab_ai", ROOT / "grader/stoplab_grader", ROOT / "lab/stoplab")
SOURCES = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]


def catalogue_path(package: Path) -> Path:
    return package / "locale/es/LC_MESSAGES/messages.po"


def updated(package: Path) -> Catalog:
    """Return every sentence of the code, with the translation that the catalogue has for it."""
    with catalogue_path(package).open("rb") as file:
        catalogue = pofile.read_po(file)
    template = Catalog(creation_date=catalogue.creation_date)
    for _file, _line, message, _comments, _context in extract.extract_from_dir(package, SOURCES):
        template.add(message)
    catalogue.update(template, no_fuzzy_matching=True)
    return catalogue


def is_whole(message: Message) -> bool:
    forms = message.string if isinstance(message.string, tuple | list) else [message.string]
    return all(forms)


def main() -> None:
    missing = []
    for package in [p for p in PACKAGES if p.name in sys.argv[1:]] or PACKAGES:
        catalogue, path = updated(package), catalogue_path(package)
        with path.open("wb") as po, path.with_suffix(".mo").open("wb") as mo:
            pofile.write_po(po, catalogue, width=100, ignore_obsolete=True, sort_output=True)
            mofile.write_mo(mo, catalogue)
        missing += [f"{path}: {message.id}" for message in catalogue if not is_whole(message)]
    sys.exit("\n".join(["Translate these, and run this again:", *missing]) if missing else 0)


if __name__ == "__main__":
    main()
