from collections import Counter, defaultdict
from itertools import permutations

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import ruletide
from ruletide.analysis.companions import CompanionFinder
from ruletide.miners.miner import Needs
from ruletide.miners.query import Query
from ruletide.miners.rules import search_pairs
from ruletide.runners.choosing import Engine
from ruletide.schema import table_schema
from ruletide.scores.estimators import parse_rankings
from ruletide.scores.order import Cut
from tests.mining import baskets, random_records
from tests.searching import mined_table


class CompanionMiner(CompanionFinder):
    needs = Needs(effort=4, heavy_records=True)

    def __init__(self, across=None):
        self.query = Query(parse_rankings(["direct:2"]), Cut(1), across=across)

    def search(self, shard):
        gatherer = self.start(shard, self.query)
        search_pairs(shard, self.query, others=[gatherer])
        return gatherer.finish()

    def finish(self, _unit, dictionary, state):
        return self.rows(dictionary, self.query, state)


def companions(records, engine="embedded", across=None):
    lists = pa.array([sorted(record) for record in records], pa.list_(pa.string()))
    return mined_table(Engine(engine).runner, CompanionMiner(across), lists, "companions", table_schema("companions"))


def by_the_manual(records):
    counts = Counter(item for record in records for item in record)
    together = Counter(pair for record in records for pair in permutations(record, 2))
    caution = min(20, len(records) / 50)
    predicts = {
        (item, other): (count - 0.5) / (counts[item] + caution)
        for (item, other), count in together.items()
        if count > 1 or counts[other] <= 10
    }
    scores = defaultdict(Counter)
    for record in records:
        for other in record:
            own = {item: predicts[item, other] for item in record if (item, other) in predicts}
            total = (counts[other] / len(records)) ** 2 + sum(each**2 for each in own.values())
            for item, each in own.items():
                scores[item][other] += each * each**2 / total / together[item, other]
    return scores


def some_records(seed, records):
    return [set(record) for record in random_records(np.random.default_rng(seed), records, 150, 6) if record]


def assert_are_the_best(found, scores):
    assert set(found["item"].to_pylist()) == set(scores)
    for item, own in found.to_pandas().groupby("item"):
        assert list(own["rank"]) == list(range(1, len(own) + 1))
        assert list(own.score) == pytest.approx(sorted(scores[item].values(), reverse=True)[:20], rel=1e-5)
        assert list(own.score) == pytest.approx([scores[item][other] for other in own.other], rel=1e-5)


@pytest.mark.parametrize("records", [3, 200, 1200])
def test_companions_equal_brute_force(records):
    records = some_records(records, records)
    assert_are_the_best(companions(records), by_the_manual(records))


def test_across_leaves_out_an_items_own_category_and_changes_no_score():
    records = some_records(0, 400)
    items = sorted(set().union(*records))
    across = pa.table({"item": items, "category": [item[-1] for item in items]})
    scores = {
        item: crossing
        for item, own in by_the_manual(records).items()
        if (crossing := {other: score for other, score in own.items() if other[-1] != item[-1]})
    }
    assert_are_the_best(companions(records, across=across), scores)


@pytest.mark.parametrize(
    "sizes",
    [
        {"pairs_worth_a_task": 1, "pairs_in_a_batch": 50, "pairs_between_reports": 300, "rows_in_a_part": 70},
        {"entries_in_a_task": 600, "entries_in_a_thread": 600},
    ],
    ids=["copied", "split"],
)
def test_companions_do_not_depend_on_how_a_period_is_cut(lower_limits, sizes):
    records = some_records(1, 400)
    whole = companions(records)
    lower_limits(**sizes)
    assert companions(records[::-1]).to_pylist() == whole.to_pylist()


def test_equal_companions_go_by_name():
    found = companions([{f"i{number:02}" for number in range(25)}]).to_pandas()
    assert list(found[found["item"] == "i03"].other) == [f"i{number:02}" for number in range(21) if number != 3]


def test_an_items_own_companion_comes_before_a_bestseller_that_it_meets_more_often():
    records = baskets("pzs x10, pz x8, ps x4, p x8, z x570, w x400")
    found = ruletide.discover(pd.DataFrame({"items": records}), items="items").to_pandas("companions")
    assert list(found[found["item"] == "p"].other) == ["s", "z"]
