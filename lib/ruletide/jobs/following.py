"""Which rules are followed into other periods and groups, from the tables that are already written."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.analysis.watchlist import EARLIER, LATEST, LISTED, Watchlist
from ruletide.errors import require
from ruletide.jobs.sinks import Sink
from ruletide.limits import limits
from ruletide.miners.miner import Note
from ruletide.records.units import Group, Unit, rows_by_key
from ruletide.runners.runner import Flow, Message, Runner

# The first rules of the latest period are what a user sees, so they keep their histories before all others.
FIRST_RULES = 100
# A pair's confidence cannot be shown to differ unless one side holds it a few times.
LEAST_COUNT = 3
PARTS_HELD = 16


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
        return np.where(is_first, 2**32 - rules["rank"].to_numpy(), _beyond_chance(rules))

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


def _beyond_chance(rows: pa.RecordBatch) -> np.ndarray:
    return rows["count"].to_numpy() - rows["expected"].to_numpy()


class ContrastedPairs(NamedTuple):
    """With each of the watchlist's names' label, and its share of all entries."""

    watchlist: Watchlist
    labels: pa.Array
    shares: np.ndarray


def contrasted_pairs(sink: Sink, most: int) -> ContrastedPairs:
    """The pairs that are furthest beyond chance in some unit, and those of the commonest items."""
    chooser = _Chooser(common=most // 3, strong=most - most // 3)
    rules = sink.rows("rules", ["antecedent", "consequent", "count", "expected"])
    links = sink.rows("links", ["item", "other", "count", "expected"])
    items = sink.rows("items", ["item", "label", "count"]).map(_add_up_items)
    gathered = rules.union(links).map(chooser.strongest).union(items).exchange(1)
    [pairs] = gathered.map(chooser.choose).collect().of(ContrastedPairs)
    return pairs


@dataclass(frozen=True)
class _Chooser:
    common: int
    strong: int

    def strongest(self, rows: Iterator[Message[pa.RecordBatch]]) -> Iterator[Message[Watchlist]]:
        batches = (batch.filter(pc.greater_equal(batch["count"], LEAST_COUNT)) for _, batch, _ in rows)
        yield Message(0, self._best(map(self._pairs_of, batches)))

    def _pairs_of(self, rows: pa.RecordBatch) -> Watchlist:
        merit = _beyond_chance(rows)
        return Watchlist.of(rows.column(0), rows.column(1), 0, merit).as_pairs()

    def _best(self, parts: Iterable[Watchlist]) -> Watchlist:
        held = [Watchlist.empty()]
        for part in parts:
            held.append(part)
            if len(held) > PARTS_HELD:
                held = [Watchlist.merge(held).best(self.strong)]
        return Watchlist.merge(held).best(self.strong)

    def choose(self, messages: Iterator[Message[Watchlist | pa.Table]]) -> Iterator[Note]:
        contents = [message.content for message in messages]
        if not (uses := [each for each in contents if isinstance(each, pa.Table)]):
            return
        labelled = _sum(uses, ["item", "label"]).sort_by([("count", "descending"), ("label", "ascending")])
        items = _sum([labelled], ["item"]).sort_by([("count", "descending"), ("item", "ascending")])
        names, counts = items["item"].combine_chunks(), items["count"].to_numpy()
        left, right = _commonest_pairs(counts, self.common)
        common = Watchlist.of(names.take(left), names.take(right), 0, np.zeros(len(left))).as_pairs()
        pairs = Watchlist.merge([common, self._best(each for each in contents if isinstance(each, Watchlist))])
        labels = labelled["label"].take(pc.index_in(pairs.names, labelled["item"].combine_chunks()))
        shares = counts[pc.index_in(pairs.names, names).to_numpy()] / counts.sum()
        yield Note(ContrastedPairs(pairs, labels.combine_chunks(), shares))


def _add_up_items(rows: Iterator[Message[pa.RecordBatch]]) -> Iterator[Message[pa.Table]]:
    held: list[pa.Table] = []
    for _, batch, _ in rows:
        held.append(pa.table(batch))
        if len(held) > PARTS_HELD:
            held = [_sum(held, ["item", "label"])]
    if held:
        yield Message(0, pa.concat_tables(held))


def _sum(tables: list[pa.Table], keys: list[str]) -> pa.Table:
    sums = pa.concat_tables(tables).group_by(keys, use_threads=False).aggregate([("count", "sum")])
    return sums.rename_columns({"count_sum": "count"}).select([*keys, "count"])


def _commonest_pairs(counts: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Of items with these falling counts, the pairs with the largest products."""
    # At least half of i × j pairs come before (i, j).
    left = np.arange(min(len(counts), int((2 * most) ** 0.5) + 1))
    partners = np.maximum(np.minimum(len(counts) - 1, 2 * most // (left + 1)) - left, 0)
    left = left.repeat(partners)
    right = left + 1 + np.arange(len(left)) - (partners.cumsum() - partners).repeat(partners)
    best = np.argsort(-(counts[left].astype(float) * counts[right]), kind="stable")[:most]
    return left[best], right[best]
