"""Reading a result folder, with no JVM."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from ruletide.errors import InputError
from ruletide.location import Location
from ruletide.schema import FORMAT_VERSION

MANIFEST = "manifest.json"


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

    def read(self, table: str, columns: list[str] | None = None, where: pc.Expression | None = None) -> pa.Table:
        return self.dataset(table).to_table(columns=columns, filter=where)

    def dataset(self, table: str, coded: Sequence[str] = ()) -> ds.Dataset:
        """Text in the `coded` columns, named by their Parquet paths, stays in dictionaries."""
        if not self.has(table):
            tables = ", ".join(self.manifest["tables"]) or "none yet: run the job again to finish it"
            raise InputError(f"{self.location} has no {table} table. Its tables are: {tables}.")
        parquet = ds.ParquetFileFormat(read_options={"dictionary_columns": list(coded)})
        return ds.dataset((self.location / table).path, filesystem=self.location.filesystem, format=parquet)
