"""Runs one service: `python -m stoplab.serve ai|grader|https|lab|worker HOST:PORT`."""

import importlib
import os
import sys

from stoplab.hosting.locks import hold_lock
from stoplab.logs import start_logging
from stoplab.services.privileges import give_up_root
from stoplab.settings import read_settings
from stoplab_grader.errors import StoplabError


def main() -> None:
    service, address = sys.argv[1:]
    start_logging()
    try:
        settings = read_settings(os.environ)
        if settings.gives_up_root and os.getuid() == 0:
            give_up_root(settings)
        if settings.unconfined:
            hold_lock(settings.data, service)
        # Only this service's libraries are loaded, which keeps the others' out of its memory.
        importlib.import_module(f"stoplab.services.{service}").serve(address, settings)
    except StoplabError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
