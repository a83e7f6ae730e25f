import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from tests.tabs import PATIENCE_MS, SCHOOL


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        resolving = f"--host-resolver-rules=MAP {SCHOOL} 127.0.0.1"
        arguments = [resolving, "--no-proxy-server"]
        program = shutil.which("chromium-headless-shell")
        yield playwright.chromium.launch(executable_path=program, args=arguments)


@pytest.fixture
def new_page(chromium):
    """Each is a browser of its own. A script's error or a breach of the policy fails the test."""
    faults = []

    def note(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    with ExitStack() as contexts:

        def new_page(**options):
            options = {"viewport": {"width": 1366, "height": 800}, "locale": "en-GB"} | options
            context = contexts.enter_context(chromium.new_context(**options))
            context.set_default_timeout(PATIENCE_MS)
            context.on("console", note)
            context.on("weberror", lambda error: faults.append(error.error.stack))
            return context.new_page()

        yield new_page
    assert faults == []
