"""contrasts/: each unit against its previous period, and against the other groups of its period."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from ruletide.analysis.contrasts import PairTally, find_contrasts
from ruletide.analysis.watchlist import CONTRASTED
from ruletide.jobs.comparisons.pair_choice import ContrastedPairs
from ruletide.jobs.comparisons.stored_counts import GroupCounts
from ruletide.miners.miner import Rows
from ruletide.records.units import Unit, UnitChunk, UnitSize, by_group
from ruletide.runners.parts import WHOLE_TABLE, Part
from ruletide.runners.runner import Flow, Message
from ruletide.scores.rules import as_names


class Comparison(NamedTuple):
    unit: Unit
    other_period: str | None  # its own, if it is compared with the other groups

    @property
    def is_of_groups(self) -> bool:
        return self.other_period == self.unit.period


def comparisons_among(units: list[Unit], complete: list[str | None]) -> list[Comparison]:
    """`complete` has the periods that take part, in order."""
    known, previous = set(units), {later: earlier for earlier, later in pairwise(complete)}
    groups_in = Counter(unit.period for unit in units)
    with_previous = (Comparison(unit, previous[unit.period]) for unit in units if unit.period in previous)
    taking_part = set(complete)
    return [
        *(each for each in with_previous if Unit(each.other_period, each.unit.group) in known),
        *(Comparison(unit, unit.period) for unit in units if unit.period in taking_part and groups_in[unit.period] > 1),
    ]


class _PairsCounted(NamedTuple):
    unit: Unit
    counts: np.ndarray


class _ItemsCounted(NamedTuple):
    """Of some records of the unit."""

    unit: Unit
    counts_and_reach: np.ndarray


@dataclass(frozen=True)
class Contraster:
    pairs: ContrastedPairs
    comparisons: list[Comparison]
    sizes: dict[Unit, UnitSize]

    def contrasts(self, counts: Flow[GroupCounts], chunks: Flow[UnitChunk]) -> Flow[Part]:
        """They are found in one task, as false discoveries are controlled over the whole table."""
        return counts.map(self._tally_pairs).union(chunks.map(self._tally_items)).exchange(1).map(self._find)

    def _tally_pairs(self, counted: Iterator[Message[GroupCounts]]) -> Iterator[Message[_PairsCounted]]:
        units = by_group(self.sizes)
        for _, (group, counts, recount), _ in counted:
            of_pairs = counts[recount.rule_row[recount.watchlist.marked(CONTRASTED)]]
            yield from (Message(0, _PairsCounted(*own)) for own in zip(units[group], of_pairs.T, strict=True))

    def _tally_items(self, chunks: Iterator[Message[UnitChunk]]) -> Iterator[Message[_ItemsCounted]]:
        names = self.pairs.watchlist.names
        # The last column takes the items that are in no pair.
        sums: defaultdict[Unit, np.ndarray] = defaultdict(lambda: np.zeros((2, len(names) + 1), np.int64))
        for _, (unit, chunk), _ in chunks:
            if unit in self.sizes:
                items = pc.index_in(chunk.inventory.names, names).fill_null(len(names)).to_numpy()
                sums[unit][:, items] += [chunk.inventory.counts, chunk.inventory.reach]
        return (Message(0, _ItemsCounted(unit, own[:, :-1])) for unit, own in sums.items())

    def _tallies(self, messages: Iterator[Message[_PairsCounted | _ItemsCounted]]) -> dict[Unit, PairTally]:
        of_pairs: dict[Unit, np.ndarray] = {}
        of_items: dict[Unit, np.ndarray] = {}
        for _, counted, _ in messages:
            if isinstance(counted, _PairsCounted):
                of_pairs[counted.unit] = counted.counts
            else:
                of_items[counted.unit] = of_items.get(counted.unit, 0) + counted.counts_and_reach
        totals = {unit: np.array([size.records, size.entries]) for unit, size in self.sizes.items()}
        return {unit: PairTally._make([counts, *of_items[unit], totals[unit]]) for unit, counts in of_pairs.items()}

    def _find(self, messages: Iterator[Message[_PairsCounted | _ItemsCounted]]) -> Iterator[Message[Part]]:
        if not (tallies := self._tallies(messages)):
            return
        watchlist, labels, shares, _ = self.pairs
        pairs = np.vstack([watchlist.antecedent[:, 0], watchlist.consequent[:, 0]])
        for comparison, found in zip(
            self.comparisons, find_contrasts(pairs, shares, self._sides(tallies)), strict=False
        ):
            if len(found.p_value):
                ranked, columns = found.ranked()
                for side, items in (("antecedent", ranked.antecedent), ("consequent", ranked.consequent)):
                    columns[side] = as_names(items[:, None], watchlist.names)
                    columns[f"{side}_label"] = as_names(items[:, None], labels)
                against = "other groups" if comparison.is_of_groups else "previous period"
                columns |= {"against": against, "other_period": comparison.other_period}
                yield Message(0, Part(comparison.unit, WHOLE_TABLE, Rows("contrasts", columns)))

    def _sides(self, tallies: Mapping[Unit, PairTally]) -> Iterator[tuple[PairTally, PairTally]]:
        of_period: dict[str | None, PairTally] = {}
        for unit in (each.unit for each in self.comparisons if each.is_of_groups):
            total = of_period.get(unit.period)
            of_period[unit.period] = total.plus(tallies[unit]) if total else tallies[unit]
        for comparison in self.comparisons:
            unit, own = comparison.unit, tallies[comparison.unit]
            if comparison.is_of_groups:
                yield own, of_period[unit.period].plus(own, sign=-1)
            else:
                yield own, tallies[Unit(comparison.other_period, unit.group)]
