"""What the sweep promises besides its answers, which test_search.py checks."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from ruletide.miners.pairs.sweep import sweep
from ruletide.miners.query import Query
from ruletide.miners.shard import Shard
from ruletide.progress import listening
from ruletide.records.dictionary import assemble
from ruletide.scores.estimators import parse_rankings
from ruletide.scores.order import Cut
from tests.mining import random_records
from tests.searching import packed


@pytest.fixture
def shard():
    return Shard.whole(*assemble([packed(pa.array(random_records(np.random.default_rng(1), 2000, 200)))]))


@pytest.mark.parametrize("estimator", ["direct", "shared"])
def test_it_reports_often_even_within_one_antecedent(shard, lower_limits, estimator):
    lower_limits(pairs_between_reports=200)
    gains, only_the_commonest = [], pa.array(["i0"])
    with listening(gains.append):
        sweep(shard, Query(parse_rankings([f"{estimator}:2"]), Cut(10), antecedents=only_the_commonest))
    assert len(gains) > shard.dictionary.reach.max() / 200

    gains.clear()
    with listening(gains.append):
        sweep(shard, Query(parse_rankings([estimator]), Cut(10)))
    assert sum(gains) == pytest.approx(1)
    assert max(gains) == pytest.approx(shard.dictionary.reach.max() / shard.dictionary.reach.sum())


def test_it_keeps_few_of_the_pairs_that_cannot_be_listed(shard, lower_limits):
    lower_limits(pairs_in_a_batch=100)
    kept, every = (len(sweep(shard, Query(parse_rankings(["mle"]), Cut(top))).candidates["mle"]) for top in (10, None))
    assert kept < every / 10


def test_a_default_run_uses_only_its_own_kernels_and_loads_them_without_the_compiler(tmp_path):
    (tmp_path / "in.csv").write_text("id,item\n1,a\n1,b\n")
    program = f"""
import sys, ruletide
from ruletide.miners.pairs import counting, cutting, sharing
from ruletide.scores import filters
ruletide.mine({str(tmp_path / "in.csv")!r}, record="id", item="item", engine="embedded", out=sys.argv[1])
kernels = counting._list_pairs, cutting._mark_best, sharing._share_each, filters._mark_passed
print([len(kernel.signatures) for kernel in kernels], "scipy.linalg" in sys.modules)
"""
    for out in ("may compile", "must load"):
        command = [sys.executable, "-c", program, tmp_path / out]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed == "[1, 0, 0, 0] False\n"
