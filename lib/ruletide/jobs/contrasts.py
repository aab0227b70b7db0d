"""contrasts/: each unit against its previous period, and against the other groups of its period."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ruletide.analysis.contrasts import PairTally, find_contrasts
from ruletide.jobs.contrasted_pairs import ContrastedPairs
from ruletide.miners.miner import Rows
from ruletide.records.units import Unit
from ruletide.runners.parts import WHOLE_TABLE, Part
from ruletide.runners.runner import Message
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


@dataclass(frozen=True)
class Contraster:
    """Works in one task, as false discoveries are controlled over the whole table."""

    pairs: ContrastedPairs
    comparisons: list[Comparison]

    def tell(self, messages: Iterator[Message[dict[Unit, PairTally]]]) -> Iterator[Message[Part]]:
        if not (tallies := {unit: tally for message in messages for unit, tally in message.content.items()}):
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
