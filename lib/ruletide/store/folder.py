"""Reading a result folder, with no JVM."""

import json
from collections.abc import Callable
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from ruletide.errors import InputError
from ruletide.location import Location
from ruletide.schema import FORMAT_VERSION, TEXT

MANIFEST = "manifest.json"
# It lies among a table's files while they are replaced. Other tools fail on it, and show its name.
BAR = "half-replaced-run-the-job-again.parquet"
# Arrow's defaults decode far ahead, and fresh memory for that costs more than the reading.
_LITTLE_AT_ONCE = {"batch_size": 32_768, "batch_readahead": 2, "fragment_readahead": 2}


class ResultFolder:
    """What a job wrote under `--out`."""

    def __init__(self, location: Location) -> None:
        self.location = location

    @cached_property
    def manifest(self) -> dict[str, Any]:
        file = self.location / MANIFEST
        try:
            manifest = json.loads(file.read())
            version = manifest["ruletide_format"]
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(
                f"{self.location} is not a ruletide result: it has no {MANIFEST} written by ruletide. "
                "Name the folder that was given to --out."
            ) from None
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.location} has format version {version}, and this ruletide reads up to {FORMAT_VERSION}. "
                "Upgrade ruletide to use it."
            )
        return manifest

    @property
    def by(self) -> list[str]:
        """The group columns that lead every table."""
        return self.manifest["settings"].get("by", [])

    def has(self, table: str) -> bool:
        return table in self.manifest["tables"]

    def aid_files(self, aid: str) -> dict[str, Location]:
        """By name. None at all, unless the last run left them and all are still there."""
        names = self.manifest.get("aids", {}).get(aid, [])
        is_whole = names and set(names) <= set((self.location / aid).names())
        return {name: self.location / aid / name for name in names} if is_whole else {}

    def read(self, table: str, columns: list[str] | None = None, where: pc.Expression | None = None) -> pa.Table:
        return self.dataset(table).to_table(columns=columns, filter=where)

    def read_few(
        self,
        table: str,
        columns: list[str] | None,
        where: pc.Expression,
        chosen: Callable[[pa.RecordBatch], Any] | None = None,
    ) -> pa.Table:
        """As `read`, for a few rows of many. `chosen` gives a mask, and sees text as Parquet's dictionaries hold it."""
        files = self.dataset(table)
        plain = pa.schema(map(files.schema.field, columns or files.schema.names))
        # Periods and groups stay plain, so that Parquet's statistics skip the others.
        coded = [field.name for field in plain if field.type == TEXT and field.name not in ("period", *self.by)]
        coded += [f"{field.name}.list.element" for field in plain if pa.types.is_list(field.type)]
        parquet = ds.ParquetFileFormat(read_options={"dictionary_columns": coded})
        batches = ds.dataset(files.files, filesystem=files.filesystem, format=parquet).to_batches(
            columns=plain.names, filter=where, **_LITTLE_AT_ONCE
        )
        kept = (batch.filter(chosen(batch)) if chosen else batch for batch in batches if len(batch))
        return pa.Table.from_batches((batch.cast(plain) for batch in kept), plain)

    def dataset(self, table: str) -> ds.FileSystemDataset:
        if not self.has(table):
            tables = ", ".join(self.manifest["tables"]) or "none yet: run the job again to finish it"
            raise InputError(f"{self.location} has no {table} table. Its tables are: {tables}.")
        if (self.location / table / BAR).exists():
            raise InputError(f"The {table} of {self.location} are half replaced. Let the job finish, or run it again.")
        return ds.dataset((self.location / table).path, filesystem=self.location.filesystem, format="parquet")
