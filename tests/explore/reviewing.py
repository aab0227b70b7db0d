"""A running `ruletide review`, and a browser to point at it."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

COMMAND = [sys.executable, "-c", "from ruletide.cli import main; main()", "review"]
NO_BROWSER = "no Chromium: install Debian's chromium, or run `playwright install chromium`"


@contextmanager
def review_server(folder, launcher=()):
    """Gives the page's address. The server is killed at the end, as by a crash."""
    command = [*launcher, *COMMAND, str(folder), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())
            assert address, "the server did not start"
            yield address[0]
        finally:
            server.kill()


@contextmanager
def chromium():
    """Gives a headless browser, or None where there is none."""
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or shutil.which("google-chrome") or playwright.chromium.executable_path
        yield playwright.chromium.launch(executable_path=program) if Path(program).exists() else None
