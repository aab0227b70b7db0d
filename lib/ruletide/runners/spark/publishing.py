"""`--to-tables`: a result's tables in Spark's catalog. Only tables that ruletide marked as its own are replaced."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self
from uuid import uuid4

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, DataFrameWriterV2, SparkSession

from ruletide.errors import InputError, RuletideError, require
from ruletide.runners.spark.feeds import quoted
from ruletide.schema import TABLES

log = logging.getLogger(__name__)

# The table property that names the command which wrote a table.
OWNER = "ruletide.command"
# Hive allows 128 characters, and a table's name and a draft's suffix follow.
_LONGEST_START = 96
# Nothing else may pass: Spark expands ${...} even between backticks.
_PREFIX = re.compile(r"(?P<schema>(?:(?:[\w-]+|`[\w -]+`)\.)*)(?P<quote>`?)(?P<start>[A-Za-z0-9_]*)(?P=quote)")


@dataclass(frozen=True)
class Prefix:
    """Such as `analytics.sales_`: a schema, which is the current one if left out, and how the names start."""

    schema: tuple[str, ...]
    start: str

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _PREFIX.fullmatch(text)
        if not found or len(found["start"]) > _LONGEST_START:
            raise InputError(
                f"--to-tables {text!r} cannot start a table's name. Give a schema and a dot, up to {_LONGEST_START} "
                "letters, digits and underscores, or both, such as analytics.sales_"
            )
        return cls(tuple(found["schema"].replace("`", "").split(".")[:-1]), found["start"])

    def shown(self, table: str) -> str:
        return ".".join([*self.schema, self.start + table])

    def quoted(self, table: str) -> str:
        return _quoted([*self.schema, self.start + table])


@dataclass(frozen=True)
class Publisher:
    spark: SparkSession
    prefix: Prefix
    command: str
    tables: Sequence[str]
    input_table: str | None = None

    def check(self) -> None:
        """Refuse a schema that is absent, and names that are taken."""
        schema = self.prefix.schema
        with _explained(f"Spark's catalog cannot be read for --to-tables {self.prefix.shown('')}", "Mend that"):
            require(
                not schema or self.spark.catalog.databaseExists(_quoted(schema)),
                f"--to-tables names the schema {'.'.join(schema)}, which Spark's catalog does not have. "
                "Create it with CREATE SCHEMA, or name another.",
            )
            for table in filter(self._exists, self.tables):
                self._check_replaceable(table)

    def publish(self, rows_of: Callable[[str], DataFrame]) -> list[str]:
        """Returns sentences for the summary."""
        self.check()  # mining may have taken hours
        for table in self.tables:
            log.info("Publishing %s", self.prefix.shown(table))
            with _explained(f"{self.prefix.shown(table)} could not be published", "No rows were lost. Mend that"):
                self._replace(table, rows_of(table))
        with _explained("The tables are published, but older ones could not be dropped", "Mend that"):
            dropped = [table for table in self._drop_leftovers() if table in TABLES]
        notes = [f"Published {', '.join(map(self.prefix.shown, self.tables))}."]
        if dropped:
            notes.append(f"Dropped {', '.join(map(self.prefix.shown, dropped))}, which this result no longer has.")
        if len(self.prefix.schema) < 2 and self._is_catalog_in_memory():
            notes.append("This Spark session keeps its catalog in memory. Use enableHiveSupport() for lasting tables.")
        return notes

    def _check_replaceable(self, table: str) -> None:
        name, owner, fix = self.prefix.shown(table), self._owner(table), "Give --to-tables another prefix."
        require(owner, f"{name} is a table or view that ruletide did not write, so it will not be replaced. {fix}")
        require(owner == self.command, f"{name} holds the result of `ruletide {owner}`. {fix}")
        require(not self._is_input(table), f"{name} is the input, so it will not be replaced. {fix}")

    def _replace(self, table: str, rows: DataFrame) -> None:
        try:
            self._writer(table, rows).createOrReplace()  # one commit, in Delta and Iceberg
        except AnalysisException as error:
            if "UNSUPPORTED_FEATURE" not in str(error):
                raise
            self._replace_by_renaming(table, rows)

    def _replace_by_renaming(self, table: str, rows: DataFrame) -> None:
        """Overwriting a plain table deletes its rows first. Drafts are named anew, as a killed run leaves files."""
        draft, old = (f"{table}__{role}_{uuid4().hex[:8]}" for role in ("new", "old"))
        self._writer(draft, rows).create()
        if was_there := self._exists(table):
            self._rename(table, old)
        try:
            self._rename(draft, table)
        except BaseException:
            if was_there:
                self._rename(old, table)
            self._drop(draft)
            raise

    def _drop_leftovers(self) -> list[str]:
        """This command's tables that the result no longer has, old selves, and the drafts of runs that failed."""
        schema = f" IN {_quoted(self.prefix.schema)}" if self.prefix.schema else ""
        listed = self.spark.sql(f"SHOW TABLES{schema}").collect()
        pattern = re.compile(rf"(?i:{self.prefix.start})((?:{'|'.join(TABLES)})(?:__(?:new|old)_[0-9a-f]{{8}})?)")
        found = {
            match[1] for row in listed if not row["isTemporary"] and (match := pattern.fullmatch(row["tableName"]))
        }
        leftovers = [
            table
            for table in sorted(found.difference(self.tables))
            if self._owner(table) == self.command and not self._is_input(table)
        ]
        for table in leftovers:
            self._drop(table)
        return leftovers

    def _writer(self, table: str, rows: DataFrame) -> DataFrameWriterV2:
        provider = self.spark.conf.get("spark.sql.sources.default") or "parquet"
        return rows.writeTo(self.prefix.quoted(table)).using(provider).tableProperty(OWNER, self.command)

    def _exists(self, table: str) -> bool:
        return self.spark.catalog.tableExists(self.prefix.quoted(table))

    def _owner(self, table: str) -> str | None:
        properties = self.spark.sql(f"SHOW TBLPROPERTIES {self.prefix.quoted(table)}").collect()
        return {row["key"]: row["value"] for row in properties}.get(OWNER)

    def _is_input(self, table: str) -> bool:
        if not self.input_table:
            return False
        own, read = map(self.spark.catalog.getTable, (self.prefix.quoted(table), self.input_table))
        return (
            str([own.catalog, own.namespace, own.name]).lower()
            == str([read.catalog, read.namespace, read.name]).lower()
        )

    def _rename(self, table: str, to: str) -> None:
        # The built-in catalog takes no catalog's name in the new name.
        new = _quoted([*self.prefix.schema[-1:], self.prefix.start + to])
        self.spark.sql(f"ALTER TABLE {self.prefix.quoted(table)} RENAME TO {new}")

    def _drop(self, table: str) -> None:
        self.spark.sql(f"DROP TABLE IF EXISTS {self.prefix.quoted(table)}")

    def _is_catalog_in_memory(self) -> bool:
        is_built_in = self.spark.catalog.currentCatalog() == "spark_catalog"
        return is_built_in and self.spark.conf.get("spark.sql.catalogImplementation", None) == "in-memory"


def _quoted(parts: Sequence[str]) -> str:
    return ".".join(map(quoted, parts))


@contextmanager
def _explained(what: str, fix: str) -> Iterator[None]:
    try:
        yield
    except RuletideError:
        raise
    except Exception as error:
        # Py4J's first line only names the call, and the JVM's message follows.
        lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("An error occurred")]
        cause = lines[0].strip(": .")[:400] if lines else type(error).__name__
        raise RuletideError(f"{what}: {cause}. {fix}, and run again.") from error
