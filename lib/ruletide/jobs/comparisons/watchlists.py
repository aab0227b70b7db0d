"""Which rules get a history: those that rules/ lists, or the strongest of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ruletide.analysis.watchlist import EARLIER, LATEST, LISTED, Watchlist
from ruletide.errors import require
from ruletide.jobs.sinks import Sink
from ruletide.limits import limits
from ruletide.miners.miner import Note
from ruletide.records.units import Group, Unit, rows_by_key
from ruletide.runners.runner import Flow, Message, Runner

# The first rules of the latest period are what a user sees, so they keep their histories before all others.
FIRST_RULES = 100


class Shortened(NamedTuple):
    """A group lists more rules than it has room to follow."""

    listed: int
    followed: int


@dataclass(frozen=True)
class Lister:
    """Makes each group's watchlist. A message's address and turn are the number of its group."""

    periods: dict[Group, list[str | None]]
    latest_two: list[str | None]
    most_rules: dict[Group, int] | None  # None if all must be followed

    def watchlists(self, runner: Runner, sink: Sink) -> Flow[Watchlist]:
        figures = [] if self.most_rules is None else ["rank", "count", "expected"]
        rules = sink.rows("rules", ["period", *sink.tables.by, "antecedent", "consequent", *figures])
        return rules.map(self._list).exchange(min(len(self.periods), runner.cores), ordered=True).map(self._merge)

    def _list(self, rules: Iterator[Message[pa.RecordBatch]]) -> Iterator[Message[Watchlist]]:
        numbers = {group: number for number, group in enumerate(self.periods)}
        marks = dict(zip(self.latest_two[::-1], (LATEST, EARLIER), strict=False))
        for _, batch, _ in rules:
            for key, rows in rows_by_key(batch.columns[: batch.schema.get_field_index("antecedent")]).items():
                unit, own = Unit(key[0], key[1:]), batch.take(rows)
                mark = LISTED | marks.get(unit.period, 0)
                listed = Watchlist.of(own["antecedent"], own["consequent"], mark, self._merit(own, mark))
                yield Message(numbers[unit.group], listed, numbers[unit.group])

    def _merit(self, rules: pa.RecordBatch, mark: int) -> np.ndarray:
        if self.most_rules is None:
            return np.zeros(len(rules))
        is_first = (rules["rank"].to_numpy() <= FIRST_RULES) & bool(mark & LATEST)
        return np.where(is_first, 2**32 - rules["rank"].to_numpy(), beyond_chance(rules))

    def _merge(self, watchlists: Iterator[Message[Watchlist]]) -> Iterator[Message[Watchlist] | Note]:
        groups = list(self.periods)
        for number, parts in groupby(watchlists, lambda message: message.address):
            group, listed = groups[number], Watchlist.merge([part.content for part in parts])
            followed = listed if self.most_rules is None else listed.best(self.most_rules[group])
            _refuse_too_many(len(followed) * len(self.periods[group]), self.most_rules is None)
            yield Note(Shortened(len(listed), len(followed)))
            yield Message(number, followed, number)


def _refuse_too_many(rows: int, is_asked_for: bool) -> None:
    most = limits().history_rows_in_a_group
    require(
        rows <= most or not is_asked_for,
        f"--trends would write {rows:,} rows of history, and the limit is {most:,}. "
        "Lower --top, or choose a longer --period.",
    )


def beyond_chance(rows: pa.RecordBatch) -> np.ndarray:
    return rows["count"].to_numpy() - rows["expected"].to_numpy()
