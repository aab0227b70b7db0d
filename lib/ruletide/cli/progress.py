"""What a running job shows: one live line in a terminal, and plain timestamped lines elsewhere."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ruletide.progress import Stage

# Off a terminal, a long stage tells how far it has come this often.
LINE_SECONDS = 30


class _Follower(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.stage = Stage("Checking the input")

    def emit(self, record: logging.LogRecord) -> None:
        self.stage = getattr(record, "stage", None) or Stage(record.getMessage())


@contextmanager
def progress() -> Iterator[None]:
    log, follower = logging.getLogger("ruletide"), _Follower()
    # PySpark logs a bad --where with its whole stack, before we can explain it.
    logging.getLogger("SQLQueryContextLogger").disabled = True
    log.setLevel(logging.INFO)
    with _handling(log, follower), _live_line(follower) if sys.stderr.isatty() else _plain_lines(log, follower):
        yield


@contextmanager
def _live_line(follower: _Follower) -> Iterator[None]:
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    spinner, started = Spinner("dots"), time.monotonic()

    def line() -> Spinner:
        spinner.text = Text.assemble(str(follower.stage), (f"  {time.monotonic() - started:.0f} s", "dim"))
        return spinner

    with Live(console=Console(stderr=True, emoji=False, highlight=False), transient=True, get_renderable=line):
        yield


@contextmanager
def _plain_lines(log: logging.Logger, follower: _Follower) -> Iterator[None]:
    lines, ended = logging.StreamHandler(), threading.Event()
    lines.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))

    def tell() -> None:
        while not ended.wait(LINE_SECONDS):
            if (line := str(follower.stage)) != follower.stage.title:
                lines.handle(logging.makeLogRecord({"msg": line}))

    threading.Thread(target=tell, daemon=True).start()
    try:
        with _handling(log, lines):
            yield
    finally:
        ended.set()


@contextmanager
def _handling(log: logging.Logger, handler: logging.Handler) -> Iterator[None]:
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
