"""What a running job shows: one live line in a terminal, and plain timestamped lines elsewhere."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text


class _LiveLine(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.step, self.started, self.spinner = "Checking the input", time.monotonic(), Spinner("dots")

    def emit(self, record: logging.LogRecord) -> None:
        self.step = record.getMessage()

    def __rich__(self) -> RenderableType:
        self.spinner.text = Text.assemble(self.step, (f"{_tasks()}  {time.monotonic() - self.started:.0f} s", "dim"))
        return self.spinner


def _tasks() -> str:
    context = getattr(getattr(sys.modules.get("pyspark"), "SparkContext", None), "_active_spark_context", None)
    if not (context and getattr(context, "_jsc", None)):
        return ""
    tracker = context.statusTracker()
    stages = [stage for stage in map(tracker.getStageInfo, tracker.getActiveStageIds()) if stage]
    done, total = sum(stage.numCompletedTasks for stage in stages), sum(stage.numTasks for stage in stages)
    return f"  {done} of {total} tasks" if total > 1 else ""


@contextmanager
def progress() -> Iterator[None]:
    console, log = Console(stderr=True), logging.getLogger("ruletide")
    handler = _LiveLine() if console.is_terminal else logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    # PySpark logs a bad --where with its whole stack, before we can explain it.
    logging.getLogger("SQLQueryContextLogger").disabled = True
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with Live(handler, console=console, transient=True) if isinstance(handler, _LiveLine) else nullcontext():
            yield
    finally:
        log.removeHandler(handler)
