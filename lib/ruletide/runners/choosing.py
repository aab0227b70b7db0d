"""Where a job runs. Nothing here imports PySpark before it is needed."""

import logging
import os
import sys
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa

from ruletide.errors import InputError, RuletideError, TooLargeError
from ruletide.location import is_local
from ruletide.runners.embedded import EmbeddedRunner
from ruletide.runners.runner import Runner

if TYPE_CHECKING:
    from ruletide.runners.spark.runner import SparkRunner


log = logging.getLogger(__name__)

Outcome = TypeVar("Outcome")


def is_submitted() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def is_spark_at_hand() -> bool:
    if "SPARK_REMOTE" in os.environ or is_submitted():
        return True
    if "pyspark" not in sys.modules:
        return False
    from ruletide.runners.spark.session import active_session

    return active_session() is not None


class Engine:
    """A job starts embedded, unless Spark is asked for or at hand, and moves to Spark when it meets a reason to."""

    def __init__(self, asked: str, session: Any = None, uses_catalog: bool = False) -> None:
        self._asked, self._session, self._uses_catalog = asked, session, uses_catalog
        self.kept: Any = None  # what the job holds in its runner's tasks, which a move leaves behind
        self.reason: str | None = None  # why it moved
        on_spark = asked == "spark" or (asked == "auto" and is_spark_at_hand())
        self.runner: Runner = self.spark if on_spark else EmbeddedRunner()

    @cached_property
    def spark(self) -> "SparkRunner":
        """Also an embedded job needs it, to give a table as a Spark DataFrame."""
        from ruletide.runners.spark.runner import SparkRunner

        return SparkRunner(self._session, self._uses_catalog)

    def move_to_spark(self, reason: str) -> None:
        if self.runner.name == "spark":
            return
        if self._asked == "embedded":
            raise InputError(f"--engine embedded cannot run this job, because {reason}. Leave out --engine.")
        self.kept = None
        pa.default_memory_pool().release_unused()
        self.runner = self.spark
        self.reason = self.spark.reason = reason

    def reach(self, *addresses: str | None) -> None:
        """Spark's file systems reach what is not local."""
        if not all(map(is_local, filter(None, addresses))):
            self.move_to_spark("it names a URI")
            self._explained(lambda: self.spark.session)

    def attempt(self, work: Callable[[], Outcome]) -> Outcome:
        """If `work` outgrows this process, do it again on Spark."""
        try:
            return self._explained(work)
        except TooLargeError:
            pass  # The error's frames hold the memory until this block ends.
        log.info("Memory is running short")
        self.move_to_spark("it needs more memory than is free")
        return self._explained(work)

    def _explained(self, work: Callable[[], Outcome]) -> Outcome:
        try:
            return work()
        except OSError as error:
            raise RuletideError(f"A file could not be read or written: {error}. Mend that, and run again.") from error
        except Exception as error:
            if "spark" in vars(self):
                from ruletide.runners.spark.session import explain

                explain(error)
            raise
