from collections import Counter

import pytest

from ruletide import limits
from ruletide.errors import InputError
from ruletide.records.units import Unit, UnitSize
from ruletide.runners.plan import plan_search, refuse_to_hold, shards_for
from ruletide.runners.spark.flow import Flow, Parcel, note, task_number


def size(records):
    return UnitSize(records, 10 * records, 100 * records, entries_by_length=Counter({4: 10 * records}))


def test_one_large_period_is_shared_and_a_small_one_is_not():
    assert plan_search({Unit("a"): size(1_000_000)}, 4, True).tasks_of == {Unit("a"): [0, 1, 2, 3]}
    assert plan_search({Unit("a"): size(1_000)}, 4, True).tasks == 1


def test_many_small_periods_share_few_tasks_evenly():
    plan = plan_search({Unit(str(day)): size(500) for day in range(300)}, 3, True)
    assert Counter(map(tuple, plan.tasks_of.values())) == {(0,): 100, (1,): 100, (2,): 100}


def test_shards_grow_with_the_period():
    assert 9 < shards_for(size(1_000_000_000), 2) / shards_for(size(100_000_000), 2) < 11.5


def test_a_period_too_large_to_hold_is_refused():
    with pytest.raises(InputError, match="shorter --period"):
        refuse_to_hold({Unit("a"): size(limits.ENTRIES_HELD_WHOLE)}, "longer rules")


@pytest.mark.parametrize("tasks", [2, 7])
def test_a_parcel_reaches_the_task_that_it_names(spark, tasks):
    flow = Flow(spark.range(0, 1, 1, 1), lambda batches: (Parcel(task, None) for _ in batches for task in range(tasks)))
    arrivals = flow.shuffle(tasks).then(lambda parcels: (note((each.address, task_number())) for each in parcels))
    assert sorted(arrivals.collect()) == [(task, task) for task in range(tasks)]
