"""What runs around each task in Spark's Python workers."""

import gc
import socket
import sys
import traceback
import zipimport
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from pyspark import Accumulator, TaskContext

from ruletide.limits import Limits
from ruletide.read.source import Batches
from ruletide.runners.runner import as_task


class TaskSetting(NamedTuple):
    """What every task takes with it. Spark adds up their progress as they end; over Connect it cannot."""

    limits: Limits
    progress: Accumulator | None

    def around(self, work: Callable[[Batches], Batches]) -> Callable[[Batches], Batches]:
        def task(batches: Batches) -> Batches:
            context, gains = TaskContext.get(), [0.0]
            _ask_for_input()
            with as_task(context.partitionId() if context else 0, self.limits, gains.append):
                yield from work(batches)
            if self.progress:
                self.progress.add(sum(gains))
            _ready_for_next_task()

        return task


def _ask_for_input() -> None:
    """The JVM holds a task's input back until TCP acknowledges the task itself, which Linux would put off for 40 ms.

    PySpark's daemon has the worker's connection in a variable, and offers no other way to it.
    """
    for frame, _ in traceback.walk_stack(None):
        if frame.f_globals.get("__package__") == "pyspark" and (connection := frame.f_locals.get("sock")):
            with suppress(AttributeError, OSError):  # not Linux, or not TCP
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
            return


def _ready_for_next_task() -> None:
    """Around each task, Spark collects garbage and has Python read every open archive of modules again."""
    _freeze_libraries(len(sys.modules))
    for path, finder in list(sys.path_importer_cache.items()):
        if isinstance(finder, zipimport.zipimporter):
            del sys.path_importer_cache[path]


@cache
def _freeze_libraries(_imported: int) -> None:
    gc.collect()
    gc.freeze()
