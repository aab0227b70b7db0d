"""The search for itemsets against brute force and pyfim, on each of its paths, and its refusals."""

import re
from dataclasses import replace
from itertools import combinations, islice

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ruletide.errors import InputError
from ruletide.limits import limited, limits
from ruletide.miners.itemsets import foresight, search
from ruletide.miners.itemsets.harvest import Harvest
from ruletide.miners.itemsets.listing import ItemsetList
from ruletide.miners.itemsets.miner import ItemsetMiner
from ruletide.miners.itemsets.query import ItemsetQuery
from ruletide.miners.shard import Shard
from ruletide.progress import listening
from ruletide.records.dictionary import assemble
from ruletide.records.lists import Lists
from tests.oracles import brute_force
from tests.searching import listed_itemsets, packed

KINDS = ["frequent", "closed", "maximal"]
NAMES = "abcdefghi"

some_items = st.sets(st.sampled_from(NAMES), min_size=1)
record = some_items | some_items.map(lambda lacking: set(NAMES) - lacking or {"a"})
# Copies make ties and perfect items, and fill more than one word of bits.
record_lists = st.lists(st.tuples(record, st.sampled_from([1, 1, 1, 2, 40])), min_size=1, max_size=14).map(
    lambda pairs: [sorted(items) for items, copies in pairs for _ in range(copies)]
)
queries = st.fixed_dictionaries(
    {
        "kind": st.sampled_from(KINDS),
        "min_size": st.sampled_from([1, 2, 2, 4]),
        "max_size": st.sampled_from([None, None, 2, 4]),
        "top": st.sampled_from([None, None, 1, 5, 30]),
        "min_count": st.sampled_from([1, 1, 2, 3, 42]),
        "min_support": st.sampled_from([0, 0, 0.1, 0.5]),
    }
)
sizes = st.fixed_dictionaries(
    {
        "bytes_of_a_trail": st.sampled_from([0, 500, 10**6]),
        "pairs_between_reports": st.sampled_from([300, 10**6]),
        "rows_in_a_part": st.sampled_from([7, 1000]),
    }
)


def listed(records, lowered=None, **options):
    with limited(replace(limits(), **(lowered or {}))):
        table = listed_itemsets(pa.array(records), **options).to_pydict()
    assert table["rank"] == list(range(1, 1 + len(table["rank"])))
    assert table["support"] == [count / len(records) for count in table["count"]]
    return list(zip(map(tuple, table["items"]), table["count"], strict=True))


def names(items):
    return [f"{number:05}" for number in range(items)]


def each_lacking_one(items):
    """Every set of the items is closed in these records."""
    return [[item for item in names(items) if item != lacking] for lacking in names(items)]


@settings(max_examples=150)
@given(record_lists, queries, sizes, st.sampled_from([1, 3]))
def test_whole_and_copied_periods_equal_brute_force(records, query, lowered, shards):
    assert listed(records, lowered, shards=shards, **query) == brute_force.itemsets(records, **query)


@settings(max_examples=60)
@given(record_lists, queries, sizes, st.sampled_from([0.3, 0.6, 1]))
def test_split_periods_equal_brute_force(records, query, lowered, share_in_a_task):
    lowered = lowered | {"entries_in_a_task": max(10, int(share_in_a_task * sum(map(len, records))))}
    assert listed(records, lowered, is_split=True, **query) == brute_force.itemsets(records, **query)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("bytes_of_a_trail", [0, 10**6])
def test_heavy_items_are_streamed(kind, bytes_of_a_trail):
    holds = np.random.default_rng(0).random((400, 6)) < 0.8
    records = [[NAMES[item] for item in np.flatnonzero(row)] + ["z"] for row in holds]
    lowered = {"entries_in_a_task": 900, "bytes_of_a_trail": bytes_of_a_trail}
    query = {"kind": kind, "min_count": 150, "top": None}
    assert listed(records, lowered, is_split=True, **query) == brute_force.itemsets(records, **query)


@pytest.mark.thorough
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("file", "least"), [("chess.dat", 2300), ("mushroom.dat", 1600), ("retail.dat", 60), ("BMS2.txt", 60)]
)
def test_real_data_equals_pyfim(data_dir, file, least, kind):
    import fim

    lines = (data_dir / "fimi" / file).read_text().splitlines()
    records = [items for line in lines if (items := re.findall(r"(?<![-\d])\d+", line))]
    found = fim.fpgrowth(records, target={"frequent": "s"}.get(kind, kind[0]), supp=-least, zmin=2)
    expected = sorted(((tuple(sorted(items)), count) for items, count in found), key=lambda e: (-e[1], len(e[0]), e[0]))
    assert len(expected) > 100
    assert listed(records, kind=kind, min_count=least, top=None, shards=2) == expected
    if kind == "closed":
        assert listed(records, top=1000, shards=2) == expected[:1000]


@pytest.mark.parametrize("options", [{}, {"max_size": 2}, {"min_size": 3}, {"is_split": True}, {"shards": 2}])
def test_a_bar_from_the_commonest_items_shuts_nothing_out(options):
    random, popularity = np.random.default_rng(0), 1 / np.arange(1, 301)
    drawn = (random.choice(names(300), 6, replace=False, p=popularity / popularity.sum()) for _ in range(250))
    records = [items.tolist() for items in drawn]
    expected = brute_force.itemsets(records, top=60, **{key: options[key] for key in options if key.endswith("size")})
    assert listed(records, {"entries_in_a_task": 900}, top=60, **options) == expected


def test_counts_and_sizes_of_any_magnitude_are_ordered():
    rows = [(5, [3, 70_000]), (2**30, [9] * 8), (5, [3, 4]), (2**30, [8]), *((1, [2**20 - at]) for at in range(40))]
    items = Lists.of(np.array([len(own) for _, own in rows]), np.concatenate([own for _, own in rows]))
    order = ItemsetList(np.array([count for count, _ in rows], np.int32), items).order()
    assert order.tolist() == [3, 1, 2, 0, *range(43, 3, -1)]


def test_a_search_reports_as_it_goes_and_stops_when_told(lower_limits):
    lower_limits(pairs_between_reports=1000)
    shard, reports = Shard.whole(*assemble([packed(pa.array(each_lacking_one(40)))])), []

    def listen(gain):
        reports.append(gain)
        if len(reports) == 100:
            raise KeyboardInterrupt

    with listening(listen), pytest.raises(KeyboardInterrupt):
        ItemsetMiner(ItemsetQuery("maximal", min_count=20)).search(shard)


@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_an_endless_listing_is_foreseen(monkeypatch, kind):
    holds = np.random.default_rng(0).random((60, 200)) < 0.5
    records, add = [np.array(names(200))[row].tolist() for row in holds], Harvest.add

    def add_few(harvest, found):
        assert harvest._bytes < limits().bytes_of_itemsets / 2
        add(harvest, found)

    monkeypatch.setattr(Harvest, "add", add_few)
    monkeypatch.setattr(foresight, "SHARE_OF_WORK_FOR_A_SAMPLE", 1)
    lowered = {"bytes_of_itemsets": 10**7, "comparisons_for_itemsets": 10**8, "pairs_between_reports": 10**5}
    with pytest.raises(InputError, match="which is the limit"):
        listed(records, lowered, kind=kind, top=None, min_count=5, shards=2)


@pytest.mark.parametrize("kind", KINDS)
def test_foresight_refuses_no_listing_that_just_fits(monkeypatch, kind):
    records = [np.array(names(24))[row].tolist() for row in np.random.default_rng(0).random((200, 24)) < 0.6]
    every = listed(records, kind=kind, top=None, min_count=15)
    monkeypatch.setattr(search, "SHARE_OF_WORK_BEFORE_FORESIGHT", -1)
    size = sum(8 + 4 * len(items) for items, _ in every)
    assert listed(records, {"bytes_of_itemsets": size}, kind=kind, top=None, min_count=15) == every
    monkeypatch.setattr(Harvest, "add", None)
    with pytest.raises(InputError, match="MB"):
        listed(records, {"bytes_of_itemsets": size // 2}, kind=kind, top=None, min_count=15)


def test_long_records_need_no_threshold():
    items = names(1200)
    records = [items, items, items[:700], items[500:]]
    closed = [(items[500:700], 4), (items[:700], 3), (items[500:], 3), (items, 2)]
    assert listed(records) == [(tuple(own), count) for own, count in closed]
    first = islice(combinations(items[500:700], 5), 100)
    assert listed(records, kind="frequent", min_size=5, top=100) == [(own, 4) for own in first]


def test_every_subset_of_long_records_is_refused():
    with pytest.raises(InputError, match=r"frequent itemsets of one period .* --kind closed, --top"):
        listed([names(40)] * 2, kind="frequent", top=None, lowered={"bytes_of_itemsets": 10**6})


@pytest.mark.parametrize(
    ("lowered", "query", "message"),
    [
        ({"bytes_of_itemsets": 10**5}, {"top": None}, r"more than 0.1 MB.* with --top"),
        ({"bytes_of_itemsets": 10**5}, {"top": 10**6}, "a smaller --top"),
        ({"comparisons_for_itemsets": 10**5}, {"kind": "maximal", "min_count": 20}, "100,000 comparisons"),
    ],
)
def test_an_endless_search_is_refused(lowered, query, message):
    with pytest.raises(InputError, match=message):
        listed(each_lacking_one(40), lowered, shards=2, **query)
