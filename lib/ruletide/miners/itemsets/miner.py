"""The itemsets of each unit, as a runner mines them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ruletide.miners.itemsets.query import ItemsetQuery
from ruletide.miners.miner import Needs, Note, Rows
from ruletide.miners.shard import Shard
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.units import Unit
from ruletide.scores.filters import Filters
from ruletide.scores.rules import as_names, as_rows


class Listed(NamedTuple):
    unit: Unit
    itemsets: int
    least_count: int  # of the last itemset, or 0 if there is none


@dataclass(frozen=True)
class ItemsetMiner:
    query: ItemsetQuery

    @property
    def needs(self) -> Needs:
        return Needs(heavy_records=True)

    def search(self, shard: Shard) -> list:
        query, found = self.query, []
        least = Filters(query.min_count, query.min_support).thresholds(shard.dictionary.records).shared
        for root in np.flatnonzero(shard.owned).tolist():
            own = [set(r.tolist()) for p in shard.stream(root) for r in np.split(p.values, p.starts[1:-1]) if len(r)]
            others = sorted(item for item in set().union(*own) if item > root)
            for size in range(query.min_size - 1, query.max_size or len(others) + 1):
                for rest in {c for r in own for c in combinations(sorted(r.intersection(others)), size)}:
                    holders = [r for r in own if r.issuperset(rest)]
                    beside = np.bincount([i for r in holders for i in r - {root, *rest}]).max(initial=0)
                    bound = {"frequent": beside + 1, "closed": len(holders), "maximal": least}[query.kind]
                    if len(holders) >= least and beside < bound:
                        found.append((-len(holders), size + 1, (root, *rest)))
        return found

    def merge(self, states: Sequence[list]) -> list:
        return [each for state in states for each in state]

    def finish(self, unit: Unit, dictionary: ItemDictionary, state: list) -> Iterator[Rows | Note]:
        if listed := sorted(state)[: self.query.top]:
            counts, sizes = -np.array([each[0] for each in listed]), np.array([each[1] for each in listed])
            rows = as_rows(sizes, np.concatenate([each[2] for each in listed]))
            columns: dict[str, np.ndarray | pa.Array] = {
                "rank": np.arange(1, len(listed) + 1),
                "items": as_names(rows, dictionary.names),
                "count": counts,
                "support": counts / dictionary.records,
            }
            if dictionary.labels is not None:
                columns["items_label"] = as_names(rows, dictionary.labels)
            yield Rows("itemsets", columns)
        yield Note(Listed(unit, len(listed), -listed[-1][0] if listed else 0))
