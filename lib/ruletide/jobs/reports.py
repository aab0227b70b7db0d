"""The few facts about a unit that go to the driver."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.analysis.truth import Judge
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.segments import places_within, segment_starts, segment_sums
from ruletide.records.units import Unit
from ruletide.scores.listing import Listing

LEADERS = 50
WELL_ABOVE_CHANCE = 2


class Found(NamedTuple):
    """Tables that have rows for a unit."""

    unit: Unit
    tables: set[str]


def twins_among(names: pa.Array) -> list[str]:
    """Two of these distinct names that look alike, if there are any."""
    plain = pc.utf8_rtrim(pc.utf8_lower(pc.utf8_normalize(names, "NFKD")), ".")
    if plain.equals(names):
        return []
    sizes = np.bincount(folded := plain.dictionary_encode().indices.to_numpy())
    return names.filter(folded == sizes.argmax()).to_pylist()[:2] if sizes.max() > 1 else []


@dataclass
class UnitReport:
    """What a task tells the driver of a unit that it has finished."""

    unit: Unit
    records: int
    items: int
    listed: int = 0  # rules or itemsets
    pairs: int | None = None
    true_rules: int | None = None
    truth_present: int = 0
    truth_lean: int = 0
    twins: list[str] = field(default_factory=list)  # two items that may be one, spelled two ways
    fitted: dict[str, float] = field(default_factory=dict)
    # Of the first ranking's best rules: how many were looked at, and how many of those chance nearly gives.
    leaders: int = 0
    unsurprising: int = 0

    @classmethod
    def of(cls, unit: Unit, dictionary: ItemDictionary) -> "UnitReport":
        return cls.of_each([unit], dictionary)[0]

    @classmethod
    def of_each(cls, units: Sequence[Unit], dictionary: ItemDictionary) -> list["UnitReport"]:
        starts, names = dictionary.unit_starts, dictionary.names
        reports = list(map(cls, units, dictionary.records_of_unit.tolist(), np.diff(starts).tolist()))
        if twins_among(names if dictionary.coded_names is None else dictionary.coded_names.dictionary):
            for report, (first, end) in zip(reports, pairwise(starts.tolist()), strict=True):
                report.twins = twins_among(names[first:end])
        return reports

    @classmethod
    def of_items(cls, unit: Unit, records: int, names: pa.Array) -> "UnitReport":
        return cls(unit, records, len(names), twins=twins_among(names))

    def add_truth(self, judge: Judge) -> None:
        self.pairs, self.true_rules = judge.candidates.pairs, judge.candidates.watched_pairs
        self.truth_present, self.truth_lean = judge.present, judge.lean


def add_listing(reports: Sequence[UnitReport], listing: Listing) -> None:
    ranking, parameters, rules, _, starts = listing
    lengths, unsurprising = np.diff(starts), None
    if rules.expected is not None and "expected" not in ranking.estimator.sees:
        firsts = segment_starts(lengths.clip(max=LEADERS))
        leaders = starts[:-1].repeat(np.diff(firsts)) + places_within(firsts)
        unsurprising = segment_sums(rules.count[leaders] < WELL_ABOVE_CHANCE * rules.expected[leaders], firsts).tolist()
    for unit, (report, listed) in enumerate(zip(reports, lengths.tolist(), strict=True)):
        if unsurprising and not report.listed:
            report.leaders, report.unsurprising = min(listed, LEADERS), unsurprising[unit]
        report.listed += listed
        if ranking.is_fitted and len(ranking.estimator.parameters) == 1:
            report.fitted[f"{ranking.estimator.parameters[0].symbol} of {ranking.label}"] = parameters[unit][0]
