"""One more pass over the records, which gives listed rules and links their values, and links their examples.

The itemsets of each part go to the tasks that have its unit's records. What those find meets the part again.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.miners.miner import Rows
from ruletide.miners.tracing import Tracer, Traces
from ruletide.progress import passed
from ruletide.records.layout import ID_SEPARATOR
from ruletide.records.units import Unit, UnitChunk, UnitSize
from ruletide.runners.counting import Itemsets
from ruletide.runners.dealing import require_same_records
from ruletide.runners.intake import Intake, RowNumbering
from ruletide.runners.itinerary import Itinerary
from ruletide.runners.parts import Part, Tables
from ruletide.runners.runner import Flow, Message, Runner
from ruletide.schema import ITEMS, Columns
from ruletide.scores.rules import as_rows

BETWEEN_ID_PARTS = " / "


def _traced(tables: Tables) -> dict[str, bool]:
    """Those that need the pass, and whether each has examples."""
    columns = {table: tables.schemas[table].names for table in ("rules", "links") if table in tables.schemas}
    return {table: "examples" in names for table, names in columns.items() if {"value", "examples"} & set(names)}


def with_traces(
    runner: Runner,
    intake: Intake,
    sizes: Mapping[Unit, UnitSize],
    parts: Flow[Part],
    tables: Tables,
    numbers_rows: bool,
) -> Flow[Part]:
    """`parts` is a kept flow."""
    itinerary = Itinerary.of({unit: {unit: size} for unit, size in sizes.items()}, runner.cores, copies_meet=False)
    # Chunks stay whole, as cutting one takes longer than tracing it.
    itinerary = replace(itinerary, pieces=dict.fromkeys(sizes, 1))
    entries = {unit: size.entries for unit, size in sizes.items()}
    steps = _Tracing(itinerary, entries, _traced(tables), intake.row_numbering if numbers_rows else None)
    dealt = parts.map(steps.ask).union(intake.chunks.map(itinerary.spread))
    found = dealt.exchange(itinerary.tasks, ordered=True).map(steps.trace)
    finishers = min(len({unit.period for unit in sizes}), max(runner.cores, itinerary.tasks))
    filled = found.union(parts.map(steps.line_up)).exchange(finishers, ordered=True).map(steps.fill_in)
    return filled.union(parts.map(steps.others))


class _Question(NamedTuple):
    """`address` and `turn` are the part's."""

    unit: Unit
    itemsets: Itemsets
    wants_examples: bool
    address: int
    turn: int


class _Answer(NamedTuple):
    entries: int
    traces: Traces


@dataclass(frozen=True)
class _Tracing:
    itinerary: Itinerary[Unit]
    entries: dict[Unit, int]
    tables: dict[str, bool]
    numbering: RowNumbering | None

    def others(self, parts: Iterator[Message[Part]]) -> Iterator[Message[Part]]:
        return (message for message in parts if message.content.rows.table not in self.tables)

    def line_up(self, parts: Iterator[Message[Part]]) -> Iterator[Message[Part]]:
        """Each part's turn comes just after that of its answers."""
        return (Message(address, part, 2 * turn + 1) for address, part, turn in parts if part.rows.table in self.tables)

    def ask(self, parts: Iterator[Message[Part]]) -> Iterator[Message[_Question]]:
        for address, (unit, _, (table, columns)), turn in parts:
            if table in self.tables and len((itemsets := _itemsets_of(_spelled(columns))).rows):
                question = _Question(unit, itemsets, self.tables[table], address, turn)
                yield from (Message(stop.task, question, stop.turn) for stop in self.itinerary.openings[unit])

    def trace(self, messages: Iterator[Message[_Question | UnitChunk]]) -> Iterator[Message[_Answer]]:
        """A unit's questions come just before its chunks."""
        for _, own in groupby((message.content for message in messages), lambda content: content.unit):
            questions: list[_Question] = []
            tracers: list[Tracer] = []
            entries = 0
            for content in own:
                if isinstance(content, _Question):
                    questions.append(content)
                    continue
                chunk = content.chunk
                tracers = tracers or [Tracer(*each.itemsets[:2], chunk, each.wants_examples) for each in questions]
                for tracer in tracers:
                    tracer.trace(chunk)
                entries += len(chunk.records.values)
                passed(len(chunk.records.values) * self.itinerary.progress_of_an_entry)
            for question, tracer in zip(questions, tracers, strict=False):
                yield Message(question.address, _Answer(entries, tracer.traces()), 2 * question.turn)

    def fill_in(self, messages: Iterator[Message[_Answer | Part]]) -> Iterator[Message[Part]]:
        answer = None
        for address, content, turn in messages:
            if isinstance(content, _Answer):
                answer = (
                    _Answer(answer.entries + content.entries, answer.traces.add(content.traces)) if answer else content
                )
                continue
            table, columns = content.rows
            if answer:
                require_same_records(answer.entries == self.entries[content.unit], content.unit)
                examples = self._examples(answer.traces) if self.tables[table] else None
                content = content._replace(rows=Rows(table, partial(_filled, columns, answer.traces.values, examples)))
            yield Message(address, content, turn // 2)
            answer = None

    def _examples(self, traces: Traces) -> pa.Array:
        best = traces.best_examples()
        ids = (
            pa.array(self.numbering.in_input(best["id"].to_numpy())) if self.numbering else best["id"].combine_chunks()
        )
        starts = best["itemset"].to_numpy().searchsorted(np.arange(len(traces.sums) + 1)).astype(np.int32)
        spelled = pc.replace_substring(ids.cast(pa.string()), ID_SEPARATOR, BETWEEN_ID_PARTS)
        return pa.ListArray.from_arrays(starts, spelled, type=ITEMS)


def _spelled(columns: Columns | Callable[[], Columns]) -> Columns:
    return columns() if callable(columns) else columns


def _itemsets_of(columns: Columns) -> Itemsets:
    """All the items of each rule or link."""
    sides: list[Any] = [columns[name] for name in ("antecedent", "consequent", "item", "other") if name in columns]
    are_lists = pa.types.is_list(sides[0].type)
    lengths = [pc.list_value_length(side).to_numpy() if are_lists else np.ones(len(side), int) for side in sides]
    items = pa.concat_arrays([side.flatten() if are_lists else side for side in sides]).dictionary_encode()
    numbers = np.split(items.indices.to_numpy(), [lengths[0].sum()])
    return Itemsets(items.dictionary, np.hstack(list(map(as_rows, lengths, numbers))))


def _filled(columns: Columns | Callable[[], Columns], values: np.ndarray, examples: pa.Array | None) -> Columns:
    columns = _spelled(columns)
    beyond_chance = values * (1 - np.asarray(columns["expected"]) / np.asarray(columns["count"]))
    return columns | {"value": values, "value_beyond_chance": beyond_chance, "examples": examples}
