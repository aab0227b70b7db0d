"""The generators are seeded, and the harness notices a wrong answer, a slow peer and a broken one."""

import sys
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from ruletide.demo import newspaper
from tests.benchmarks.answers import MismatchError, rules_in, same_counts, same_itemsets, same_rules
from tests.benchmarks.generate import SHAPES, write_baskets
from tests.benchmarks.held import digest_of
from tests.benchmarks.peers import duckdb_pairs
from tests.benchmarks.processes import run_command
from tests.benchmarks.timing import peer
from tests.oracles import brute_force


def baskets(folder, seed=0, **changes):
    folder.mkdir()
    write_baskets(replace(SHAPES["standard"], **changes), seed, folder)
    return pq.read_table(folder)


def test_baskets_follow_their_seed_and_shape(tmp_path):
    table = baskets(tmp_path / "first", records=5_000)
    assert table == baskets(tmp_path / "again", records=5_000)
    assert table != baskets(tmp_path / "other", seed=1, records=5_000)
    assert len(table["period"].unique()) == 4
    assert pc.mean(pc.list_value_length(table["items"])).as_py() == pytest.approx(10, rel=0.05)
    assert all(len(items) == len(set(items)) for items in table["items"].to_pylist())


def test_the_newspaper_follows_its_seed_and_size():
    articles, truth = newspaper.generate(periods=3, articles_per_period=50, cities=1_000, regions=5, seed=7)
    assert (articles, truth) == newspaper.generate(3, 50, 1_000, 5, seed=7)
    assert articles != newspaper.generate(3, 50, 1_000, 5, seed=8)[0]
    assert pc.year(articles["date"]).to_pylist() == [1991] * 100 + [1992] * 50
    assert len(truth["city"].unique()) == 1_000


def test_a_peer_equals_brute_force_and_a_wrong_count_is_noticed(tmp_path):
    records = baskets(tmp_path / "in", records=100, periods=1, items=30)["items"].to_pylist()
    duckdb_pairs.main(tmp_path / "in", tmp_path / "out", top=50, penalty=5)
    expected = pa.Table.from_pylist([rule._asdict() for rule in brute_force.rules(records, "direct", (5,), top=50)])
    found = rules_in(tmp_path / "out")
    same_rules(found, expected, expected.column_names)
    with pytest.raises(MismatchError):
        same_rules(found, expected.drop("count").append_column("count", pc.add(expected["count"], 1)), ["count"])
    same_counts(expected, tmp_path / "in")
    with pytest.raises(MismatchError):
        same_counts(expected.drop("count").append_column("count", pc.add(expected["count"], 1)), tmp_path / "in")


def test_a_digest_of_itemsets_ignores_order_and_notices_a_moved_item_or_count():
    found = digest_of(pa.table({"items": [["a", "b"], ["c", "d"]], "count": [2, 1]}))
    same_itemsets(found, digest_of([(("d", "c"), 1), (("b", "a"), 2)]))
    for wrong in ([(("a", "c"), 2), (("b", "d"), 1)], [(("a", "b"), 1), (("c", "d"), 2)]):
        with pytest.raises(MismatchError):
            same_itemsets(found, digest_of(wrong))


@pytest.mark.parametrize(
    ("program", "failure"), [("import time; time.sleep(60)", "over 1 s"), ("exit(3)", "failed: exit status 3")]
)
def test_a_peer_that_does_not_finish_is_a_result(tmp_path, program, failure):
    timing = peer("peer", lambda cap: run_command([sys.executable, "-c", program], tmp_path / "log", cap), list, cap=1)
    assert timing.failure == failure
