"""Rows on their way through --where or through Spark, and the markers that stand among them for skipped ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError
from ruletide.inputs.comparisons import Comparison, judge
from ruletide.inputs.parquet import conform
from ruletide.inputs.reading import SKIP_HINT
from ruletide.inputs.request import FILE
from ruletide.inputs.scan import BATCH_ROWS, Batches, Scan, joined
from ruletide.inputs.tables import Types
from ruletide.inputs.text import normalised
from ruletide.inputs.where import Operand, operand_name, parse_numbers

# Spark's rows have no side channel, so a skipped row travels as a marker: a row whose MARKER column gives the reason.
MARKER = "_skipped"
DOUBT = "_doubt"  # the marker that a row gets if --where cannot decide on it
_FATAL = "!"  # starts a marker that is an error message


@dataclass(frozen=True)
class MarkedScan:
    """A scan with markers. It applies the comparisons of --where, or given None leaves the operands for Spark."""

    scan: Scan
    row_names: dict[str, str]
    operands: Sequence[Operand]
    comparisons: list[Comparison] | None = None

    @property
    def operand_types(self) -> Types:
        return {
            operand_name(at): pa.float64() if operand.as_number else self.scan.types[operand.column]
            for at, operand in enumerate(self.operands)
        }

    @property
    def schema(self) -> pa.Schema:
        columns = {row_name: self.scan.types[name] for name, row_name in self.row_names.items()} | {FILE: pa.int32()}
        for_spark = self.operand_types | {DOUBT: pa.string()} if self.comparisons is None else {}
        return pa.schema(columns | for_spark | {MARKER: pa.string()})

    def __call__(self, batches: Batches) -> Batches:
        schema = self.schema
        skipped: Counter[str] = Counter()
        for batch in self.scan(batches, skipped):
            columns = {row_name: batch[name] for name, row_name in self.row_names.items()}
            columns |= {FILE: batch[FILE], MARKER: pa.nulls(len(batch), pa.string()), **self._operands(batch)}
            kept = None
            if self.comparisons:
                verdict = judge(self.comparisons, columns)
                columns[MARKER] = pc.if_else(verdict.is_null(), columns[DOUBT], None)
                kept = pc.or_kleene(verdict, columns[MARKER].is_valid())
            rows = pa.record_batch([columns[name] for name in schema.names], schema=schema)
            if len(rows := rows if kept is None else rows.filter(kept)):
                yield rows
        for reason, count in skipped.items():
            for start in range(0, count, BATCH_ROWS):
                size = min(BATCH_ROWS, count - start)
                empty = [pa.nulls(size, kind) for kind in schema.types[:-1]]
                yield pa.record_batch([*empty, pa.repeat(reason, size)], schema=schema)

    def _operands(self, batch: pa.RecordBatch) -> dict[str, pa.Array]:
        columns = {DOUBT: pa.nulls(len(batch), pa.string())}
        for at, operand in enumerate(self.operands):
            values = batch[operand.column]
            if operand.as_number:
                values, unreadable = parse_numbers(values)
                if operand.must_be_number and unreadable.true_count:
                    columns[DOUBT] = pc.if_else(unreadable, self._doubts(batch, operand.column), columns[DOUBT])
            elif values.type == pa.string():
                values = pc.utf8_trim_whitespace(normalised(values, fold_case=False))
            columns[operand_name(at)] = values
        return columns

    def _doubts(self, batch: pa.RecordBatch, column: str) -> pa.Array | str:
        if self.scan.request.skip_bad_rows:
            return "unreadable number"
        paths = pa.array([file.path for file in self.scan.files]).take(pc.max_element_wise(batch[FILE], 0))
        return pc.binary_join_element_wise(
            f"{_FATAL}--where compares {column!r} with a number, but it is '",
            pc.utf8_slice_codeunits(batch[column], 0, 80),
            "' in ",
            paths,
            f". Write it like 1234.5, put the number in quotes to compare as text, {SKIP_HINT}.",
            "",
        )


@dataclass(frozen=True)
class StripMarkers:
    """Turns batches of `Source.rows()` into decoded batches. Columns added since then pass through."""

    row_names: dict[str, str]
    types: Types

    def __call__(self, batches: Batches, skipped: Counter[str]) -> Batches:
        return joined(self._strip(batch, skipped) for batch in batches)

    def _strip(self, batch: pa.RecordBatch, skipped: Counter[str]) -> pa.RecordBatch:
        if MARKER in batch.schema.names:
            markers, batch = batch[MARKER], batch.drop_columns([MARKER])
            if markers.null_count < len(markers):
                for reason, count in Counter(markers.drop_null().to_pylist()).items():
                    if reason.startswith(_FATAL):
                        raise InputError(reason.removeprefix(_FATAL))
                    skipped[reason] += count
                batch = batch.filter(markers.is_null())
        typed = {row_name: name for name, row_name in self.row_names.items()}
        names = [typed.get(name, name) for name in batch.schema.names]
        columns = zip(names, batch.columns, strict=True)
        return pa.record_batch([conform(values, self.types.get(name, values.type)) for name, values in columns], names)


def scan_and_strip(scan: MarkedScan, strip: StripMarkers, batches: Batches, skipped: Counter[str]) -> Batches:
    return strip(scan(batches), skipped)
