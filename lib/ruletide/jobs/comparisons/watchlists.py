"""Which rules get a history: those that rules/ lists, or the strongest of them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ruletide.analysis.watchlist import EARLIER, LATEST, LISTED, Watchlist
from ruletide.errors import require
from ruletide.jobs.comparisons.recount import Recount
from ruletide.jobs.sinks import Sink
from ruletide.jobs.stored_units import rows_by_unit
from ruletide.limits import limits
from ruletide.miners.miner import Note
from ruletide.records.units import Group, Unit
from ruletide.runners.runner import Flow, Message, Runner
from ruletide.schema import SIDES

# The first rules of the latest period are what a user sees, so they keep their histories before all others.
FIRST_RULES = 100


class Shortened(NamedTuple):
    """A group lists more rules than it has room to follow."""

    listed: int
    followed: int


def room_for_histories(groups: Mapping[Group, Mapping[Unit, int]]) -> dict[Group, int]:
    """How many rules each group of a discovery may follow. Its share of the rows is its share of the records."""
    rows, records = limits().history_rows_in_a_discovery, sum(sum(own.values()) for own in groups.values())
    return {group: max(FIRST_RULES, rows * sum(own.values()) // (records * len(own))) for group, own in groups.items()}


@dataclass(frozen=True)
class Lister:
    """Gathers what each group must count: the rules that it follows, and the `pairs` that all groups contrast."""

    periods: dict[Group, int]  # how many each has
    latest_two: list[str | None]
    most_rules: dict[Group, int] | None  # None if all must be followed
    pairs: Watchlist

    def watchlists(self, runner: Runner, sink: Sink) -> Flow[Watchlist]:
        """In parts, each under its group's number. With pairs to count, every group has one."""
        blanks = [Message(number, Watchlist.empty(), number) for number in range(len(self.periods))]
        if "history" not in sink.tables.schemas:
            return runner.send(blanks)
        by, figures = list(sink.tables.by), [] if self.most_rules is None else ["rank", "count", "expected"]
        listed = sink.rows("rules", ["period", *by, *SIDES, *figures]).map(partial(self._list, by))
        return listed.union(runner.send(blanks)) if len(self.pairs) else listed

    def recounts(self, messages: Iterator[Message[Any]]) -> Iterator[Message[Any] | Note]:
        """Each group's parts become one `Recount`. Its other messages pass, which saves them an exchange."""
        groups, pairs_alone = list(self.periods), cache(partial(Recount.of, self.pairs))
        for number, alike in groupby(messages, lambda message: message.address):
            parts = []
            for message in alike:
                if not isinstance(message.content, Watchlist):
                    yield message
                elif len(message.content):
                    parts.append(message.content)
            if parts:
                followed = self._followed(groups[number], listed := Watchlist.merge(parts))
                yield Note(Shortened(len(listed), len(followed)))
                yield Message(number, Recount.of(Watchlist.merge([followed, self.pairs])), number)
            elif len(self.pairs):
                yield Message(number, pairs_alone(), number)

    def _list(self, by: list[str], rules: Iterator[Message[pa.RecordBatch]]) -> Iterator[Message[Watchlist]]:
        numbers = {group: number for number, group in enumerate(self.periods)}
        marks = dict(zip(self.latest_two[::-1], (LATEST, EARLIER), strict=False))
        for _, batch, _ in rules:
            for unit, rows in rows_by_unit(batch, by).items():
                own, mark = batch.take(rows), LISTED | marks.get(unit.period, 0)
                listed = Watchlist.of(own["antecedent"], own["consequent"], mark, self._merit(own, mark))
                yield Message(numbers[unit.group], listed, numbers[unit.group])

    def _merit(self, rules: pa.RecordBatch, mark: int) -> np.ndarray:
        if self.most_rules is None:
            return np.zeros(len(rules))
        is_first = (rules["rank"].to_numpy() <= FIRST_RULES) & bool(mark & LATEST)
        return np.where(is_first, 2**32 - rules["rank"].to_numpy(), beyond_chance(rules))

    def _followed(self, group: Group, listed: Watchlist) -> Watchlist:
        if self.most_rules is not None:
            return listed.best(self.most_rules[group])
        _refuse_too_many(len(listed) * self.periods[group])
        return listed


def _refuse_too_many(rows: int) -> None:
    most = limits().history_rows_in_a_group
    require(
        rows <= most,
        f"--trends would write {rows:,} rows of history, and the limit is {most:,}. "
        "Lower --top, or choose a longer --period.",
    )


def beyond_chance(rows: pa.RecordBatch) -> np.ndarray:
    return rows["count"].to_numpy() - rows["expected"].to_numpy()
