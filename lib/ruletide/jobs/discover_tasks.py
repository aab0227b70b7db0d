"""What `discover` does with each unit, in its tasks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ruletide.analysis.companions import CompanionFinder
from ruletide.analysis.finder import Finder
from ruletide.analysis.links import LinkFinder
from ruletide.analysis.substitutes import SubstituteFinder
from ruletide.jobs.mine_tasks import RuleCandidates, RuleMiner
from ruletide.jobs.reports import Found
from ruletide.miners.miner import Needs, Note, Rows
from ruletide.miners.rules import search_pairs
from ruletide.miners.shard import Shard
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.units import Unit

FINDERS: list[Finder] = [LinkFinder(), SubstituteFinder(), CompanionFinder()]
EFFORT = 4  # as measured


class Discoveries(NamedTuple):
    rules: RuleCandidates
    gathered: list[Any]  # by each finder


@dataclass(frozen=True)
class DiscoveryMiner:
    rules: RuleMiner

    @property
    def needs(self) -> Needs:
        return Needs(EFFORT, heavy_records=True)

    def search(self, shard: Shard) -> Discoveries:
        gatherers = [finder.start(shard, self.rules.query) for finder in FINDERS]
        listed = search_pairs(shard, self.rules.query, others=gatherers)
        return Discoveries(RuleCandidates(listed, None), [gatherer.finish() for gatherer in gatherers])

    def merge(self, states: Sequence[Discoveries]) -> Discoveries:
        gathered = [finder.merge([state.gathered[at] for state in states]) for at, finder in enumerate(FINDERS)]
        return Discoveries(self.rules.merge([state.rules for state in states]), gathered)

    def finish(self, unit: Unit, dictionary: ItemDictionary, state: Discoveries) -> Iterator[Rows | Note]:
        yield from self.rules.finish(unit, dictionary, state.rules)
        tables = set()
        for finder, gathered in zip(FINDERS, state.gathered, strict=True):
            for rows in finder.rows(dictionary, self.rules.query, gathered):
                tables.add(rows.table)
                yield rows
        yield Note(Found(unit, tables))
