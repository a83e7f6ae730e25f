"""The `grader` service."""

import os

from flask import Flask

from stoplab.bundle import course_folder
from stoplab.services.server import Server
from stoplab.settings import WORKSPACE_IMAGE, Settings
from stoplab.uploads.serving import SchoolLibrary
from stoplab_grader.sandbox.backends import create_sandbox
from stoplab_grader.sandbox.docker.pool import Pool
from stoplab_grader.sandbox.processors import Processors
from stoplab_grader.service import create_app


def serve(address: str, settings: Settings) -> None:
    def load() -> Flask:
        processors = Processors(os.cpu_count() or 1)
        sandbox = create_sandbox(settings.sandbox, WORKSPACE_IMAGE, settings.name, processors)
        course = SchoolLibrary(course_folder(), settings.course, settings.approved).course
        check = sandbox.check if isinstance(sandbox, Pool) else lambda: None
        return create_app(course, sandbox, settings.grader_token, processors, check)

    Server(address, load).run()
