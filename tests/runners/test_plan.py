from collections import Counter

import numpy as np

from ruletide.records.units import Unit, UnitSize
from ruletide.runners.plan import plan_search, shards_for


def size(records):
    return UnitSize(records, 10 * records, 100 * records, entries_by_length=np.bincount([4], [10 * records]))


def test_one_large_period_is_shared_and_a_small_one_is_not():
    assert plan_search({Unit("a"): size(1_000_000)}, 4, 1).tasks_of == {Unit("a"): [0, 1, 2, 3]}
    assert plan_search({Unit("a"): size(1_000)}, 4, 1).tasks == 1


def test_many_small_periods_share_few_tasks_evenly():
    plan = plan_search({Unit(str(day)): size(500) for day in range(300)}, 3, 1)
    assert Counter(map(tuple, plan.tasks_of.values())) == {(0,): 100, (1,): 100, (2,): 100}


def test_shards_grow_with_the_period():
    assert 9 < shards_for(size(1_000_000_000), 2) / shards_for(size(100_000_000), 2) < 11.5
