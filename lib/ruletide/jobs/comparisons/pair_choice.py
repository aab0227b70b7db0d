"""Which pairs are contrasted, chosen from the tables that are already written."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.analysis.watchlist import Watchlist
from ruletide.jobs.comparisons.watchlists import beyond_chance
from ruletide.jobs.sinks import Sink
from ruletide.limits import limits
from ruletide.miners.gate import are_across, categories_of
from ruletide.miners.miner import Note
from ruletide.runners.runner import Message

# A pair's confidence cannot be shown to differ unless one side holds it a few times.
LEAST_COUNT = 3
FEWEST_PAIRS = 150
COMPANIONS_AN_ITEM = 5  # on average
ROWS_HELD = 500_000  # before they are merged


_Candidates = tuple[pa.Array, pa.Array, np.ndarray]  # items, others, and the merit of each pair


class ContrastedPairs(NamedTuple):
    """With the label of each of the watchlist's names, and its share of all entries."""

    watchlist: Watchlist
    labels: pa.Array
    shares: np.ndarray
    are_fewer: bool  # than with fewer units


def contrasted_pairs(sink: Sink, units: int, across: pa.Table | None) -> ContrastedPairs:
    """A third each: the rules furthest beyond chance, common items with their companions, and with each other."""
    most = min(limits().contrasted_pairs, max(FEWEST_PAIRS, limits().contrasted_pairs_in_all_units // units))
    uses = _item_uses(sink).sort_by([("count", "descending"), ("label", "ascending")])
    items = _sum([uses], ["item"]).sort_by([("count", "descending"), ("item", "ascending")])
    names, counts, third = items["item"].combine_chunks(), items["count"].to_numpy(), most // 3

    common = np.arange(min(len(names), third // COMPANIONS_AN_ITEM))
    chooser = _Chooser(third, names.take(common), counts[common])
    rules = sink.rows("rules", ["antecedent", "consequent", "count", "expected"]).map(chooser.of_rules)
    companions = sink.rows("companions", ["item", "other", "rank"]).map(chooser.of_companions)
    chosen = rules.union(companions).exchange(2).map(chooser.settle).collect().of(Watchlist)
    left, right = _commonest_pairs(counts, third)
    pairs = Watchlist.merge([*chosen, Watchlist.of_pairs(names.take(left), names.take(right), np.zeros(len(left)))])
    if across is not None:
        pairs = pairs.only(are_across(categories_of(pairs.names, across), pairs.antecedent, pairs.consequent))

    labels = uses["label"].take(pc.index_in(pairs.names, uses["item"].combine_chunks())).combine_chunks()
    shares = counts[pc.index_in(pairs.names, names).to_numpy()] / max(counts.sum(), 1)
    are_fewer = most < limits().contrasted_pairs and math.comb(len(names), 2) > third
    return ContrastedPairs(pairs, labels, shares, are_fewer)


@dataclass(frozen=True)
class _Chooser:
    """The merits of rules and of companions do not compare, so each kind has its own address."""

    most: int
    common_items: pa.Array
    common_counts: np.ndarray

    def of_rules(self, rules: Iterator[Message[pa.RecordBatch]]) -> Iterator[Message[Watchlist]]:
        batches = (batch.filter(pc.greater_equal(batch["count"], LEAST_COUNT)) for _, batch, _ in rules)
        yield Message(0, self._best((rows["antecedent"], rows["consequent"], beyond_chance(rows)) for rows in batches))

    def of_companions(self, companions: Iterator[Message[pa.RecordBatch]]) -> Iterator[Message[Watchlist]]:
        yield Message(1, self._best(self._of_common_items(batch) for _, batch, _ in companions))

    def _of_common_items(self, companions: pa.RecordBatch) -> _Candidates:
        place = pc.index_in(companions["item"], self.common_items)
        rows = companions.filter(place.is_valid())
        return rows["item"], rows["other"], self.common_counts[place.drop_null().to_numpy()] / rows["rank"].to_numpy()

    def settle(self, messages: Iterator[Message[Watchlist]]) -> Iterator[Note]:
        best: dict[int, Watchlist] = {}
        for kind, pairs, _ in messages:
            best[kind] = Watchlist.merge([best[kind], pairs]).best(self.most) if kind in best else pairs
        return map(Note, best.values())

    def _best(self, candidates: Iterator[_Candidates]) -> Watchlist:
        """Once enough pairs are held, those of less merit are passed over before their names are looked at."""
        best, bar = Watchlist.empty(), -np.inf
        for items, others, merit in candidates:
            if len(rows := np.flatnonzero(merit >= bar)):
                pairs = Watchlist.of_pairs(items.take(rows), others.take(rows), merit[rows])
                best = Watchlist.merge([best, pairs]).best(self.most)
                bar = best.merit.min() if len(best) == self.most else bar
        return best


def _item_uses(sink: Sink) -> pa.Table:
    """The count of each item under each of its labels, over all units."""
    sums = sink.rows("items", ["item", "label", "count"]).map(_add_up).exchange(1).map(_add_up)
    return pa.concat_tables(sums.map(lambda each: (Note(message.content) for message in each)).collect().of(pa.Table))


def _add_up(messages: Iterator[Message[pa.RecordBatch | pa.Table]]) -> Iterator[Message[pa.Table]]:
    held: list[pa.Table] = []
    for _, rows, _ in messages:
        held.append(pa.table(rows))
        if sum(map(len, held[1:])) > ROWS_HELD:
            held = [_sum(held, ["item", "label"])]
    if held:
        yield Message(0, _sum(held, ["item", "label"]))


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
