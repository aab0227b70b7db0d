"""Links, bundles and substitutes, against brute force on generated baskets."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.stats import false_discovery_control, poisson

from ruletide.analysis.finder import Finder
from ruletide.analysis.links import LinkFinder
from ruletide.analysis.substitutes import SubstituteFinder
from ruletide.analysis.unlikely import UnlikelyPairs
from ruletide.miners.miner import Needs
from ruletide.miners.pairs.counting import PairCounter
from ruletide.miners.pairs.expecting import expected_of
from ruletide.miners.pairs.sweep import sweep
from ruletide.miners.query import Query
from ruletide.miners.shard import Shard
from ruletide.records.dictionary import assemble
from ruletide.runners.embedded import EmbeddedRunner
from ruletide.schema import table_schema
from tests.mining import baskets, random_records
from tests.oracles.chance import Model
from tests.searching import mined_table, packed

MEALS = [("ab", "pq"), ("cde", "rs"), ("fghi", "")]


@cache
def shopping(seed):
    """Most records have much of one meal and one of its two drinks, among strays. A few are long."""
    random, records = np.random.default_rng(seed), []
    for _ in range(400):
        dishes, drinks = MEALS[random.integers(3)]
        record = {dish for dish in dishes if random.random() < 0.6} | set(drinks[random.integers(2) :][:1])
        strays = random.choice(list("abcdefghiuvwxyz"), 20 if random.random() < 0.02 else random.poisson(0.7))
        records.append(frozenset(record | set(map(str, strays)) | ({"m", "n"} if random.random() < 0.012 else set())))
    return [record for record in records if record]


@cache
def all_pairs(seed):
    records = shopping(seed)
    model, counts = Model(records), Counter(item for record in records for item in record)
    rows = [
        (x, y, sum({x, y} <= record for record in records), counts[x], counts[y])
        for x, y in combinations(sorted(counts), 2)
    ]
    pairs = pd.DataFrame(rows, columns=["item", "other", "count", "item_count", "other_count"])
    return pairs.assign(expected=[(model.expected((x,), (y,)) + model.expected((y,), (x,))) / 2 for x, y, *_ in rows])


def true_links(pairs):
    count, expected = pairs["count"], pairs.expected
    pairs = pairs.assign(score=count / (expected + 2), p_value=poisson.sf(count - 1, expected))
    tested = pairs.p_value.where((count >= 2) & (count >= 1.5 * expected), 1)
    return pairs[false_discovery_control(tested) <= 0.01].sort_values("score", ascending=False)


def true_substitutes(pairs):
    pairs = pairs[(pairs.item_count >= 10) & (pairs.other_count >= 10)]
    beyond = (pairs["count"] - pairs.expected).clip(lower=0) / np.sqrt(pairs.expected + 1)
    company = pairs.assign(beyond=beyond).pivot(index="item", columns="other", values="beyond")
    company = company.add(company.T, fill_value=0).fillna(0)
    company /= np.linalg.norm(company, axis=0)
    pairs = pairs.assign(similarity=[company[x] @ company[y] for x, y in zip(pairs.item, pairs.other, strict=True)])
    tested = np.where(pairs["count"] < pairs.expected / 2, poisson.cdf(pairs["count"], pairs.expected), 1)
    found = pairs[(false_discovery_control(tested) <= 0.01) & (pairs.similarity >= 0.2)]
    return found.drop(columns=["item_count", "other_count"]).sort_values("similarity", ascending=False)


@dataclass(frozen=True)
class Alone:
    """A finder as a miner."""

    finder: Finder
    query: Query
    needs = Needs()

    def search(self, shard):
        sweep(shard, self.query, others=[gatherer := self.finder.start(shard, self.query)])
        return gatherer.finish()

    def merge(self, states):
        return self.finder.merge(states)

    def finish(self, unit, dictionary, state):
        return self.finder.rows(dictionary, self.query, state)


def found(name, records, across=None):
    class Threads(EmbeddedRunner):
        cores = 3

    finder = SubstituteFinder() if name == "substitutes" else LinkFinder()
    lists = pa.array([sorted(record) for record in records], pa.list_(pa.string()))
    return mined_table(Threads(), Alone(finder, Query([], across=across)), lists, name, table_schema(name)).to_pandas()


def assert_rows(rows, wanted):
    assert len(wanted) > 1
    assert list(rows["rank"]) == list(range(1, len(wanted) + 1))
    pd.testing.assert_frame_equal(rows[wanted.columns], wanted.reset_index(drop=True), rtol=1e-6, atol=0)


LAYOUTS = {
    "whole": {},
    "copied": {"pairs_worth_a_task": 1, "pairs_in_a_batch": 50},
    "split": {"entries_in_a_task": 400, "entries_in_a_thread": 400},
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", [0, 1])
def test_findings_equal_brute_force(lower_limits, seed, layout):
    lower_limits(**LAYOUTS[layout])
    assert_rows(found("links", shopping(seed)), true_links(all_pairs(seed)))
    assert_rows(found("substitutes", shopping(seed)), true_substitutes(all_pairs(seed)))
    bundles = found("bundles", shopping(seed)).groupby("bundle").item.agg(frozenset)
    assert set(bundles) == {frozenset(dishes + drinks) for dishes, drinks in MEALS}


def test_across_limits_the_links_and_the_tests_but_not_the_substitutes():
    category = dict.fromkeys("cdefg", "dish") | dict.fromkeys("pqrs", "drink")
    across, pairs = pa.table({"item": [*category], "category": [*category.values()]}), all_pairs(0)
    crossing = pairs[pairs.item.map(category) != pairs.other.map(category)]
    assert_rows(found("links", shopping(0), across=across), true_links(crossing))
    assert_rows(found("substitutes", shopping(0), across=across), true_substitutes(pairs))


def test_bundles_are_made_of_more_links_than_are_written(lower_limits):
    bundles = found("bundles", shopping(0))
    lower_limits(findings_in_a_unit=3)
    assert_rows(found("links", shopping(0)), true_links(all_pairs(0))[:3])
    assert found("bundles", shopping(0)).equals(bundles)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_short_of_room_it_keeps_the_most_surprising_and_breaks_ties_by_name(lower_limits, layout):
    lower_limits(**LAYOUTS[layout], pairs_tested_as_links=3)
    links = found("links", baskets("ab x30, cd x30, ef x30, gh x30, ij x30, yz x60"))
    assert list(links.item + links.other) == ["ab", "cd", "ef"]


def test_bundles_rank_by_their_mean_link_and_items_by_all_of_theirs():
    rows = found("bundles", baskets("abcdefgh x12, xyz x40, yz x9, xz x5, o x300, p x300, ABCDEFGH x900"))
    assert list(rows.groupby("bundle").item.sum())[-2:] == ["zyx", "abcdefgh"]


@pytest.mark.parametrize("records", ["a", "a x20, b x20", "abc x50", "ab x30, ac x30, ad x30", "ab, c x5000"])
def test_records_with_nothing_to_find_give_no_rows(records):
    assert all(found(name, baskets(records)).empty for name in ("links", "bundles", "substitutes"))


@pytest.mark.parametrize("seed", range(5))
def test_the_floor_under_expected_loses_no_pair(seed):
    random = np.random.default_rng(seed)
    records = [*random_records(random, 500, 150, 2 + 3 * seed), *random_records(random, seed, 150, 600)]
    shard = Shard.whole(*assemble([packed(pa.array([sorted({*record, "staple"}) for record in records]))]))
    for pairs in PairCounter(shard, shard.owned, tallies=False).batches(shard.owned, lambda _: 1):
        most, expected = np.arange(len(records) + 1) * random.uniform(0.5, 1.5), expected_of(shard, pairs)
        is_wanted = expected <= most[pairs.together]
        picked, own = UnlikelyPairs(shard, most).among(pairs)
        assert np.array_equal(picked, pairs.where(is_wanted))
        assert np.array_equal(own, expected[is_wanted])
