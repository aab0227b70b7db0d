"""Sizing tasks from the data."""

import heapq
import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Generic

from ruletide.limits import limits
from ruletide.records.segments import in_batches
from ruletide.records.units import Unit, UnitSize
from ruletide.runners.runner import Key
from ruletide.scores.rules import most_rules

# Costs in pairs counted, as measured.
COST_OF_AN_ENTRY = 30
COST_OF_A_UNIT = 1_000_000
MOST_COPIES = 8
LARGEST_IN_A_COHORT = 0.25  # of its cost


@dataclass(frozen=True)
class Plan(Generic[Key]):
    """The tasks that each piece of work goes to. With several, each gets a copy and takes a share."""

    tasks_of: dict[Key, list[int]]
    tasks: int


def cost(size: UnitSize) -> int:
    return size.pairs + COST_OF_AN_ENTRY * size.entries + COST_OF_A_UNIT


def balance(costs: Mapping[Key, float], entries: int, cores: int, most_shares: int = 1) -> Plan[Key]:
    """Deal work out, the largest first, to as many tasks as the cores, the work and its entries call for."""
    total = sum(costs.values())
    tasks = max(
        min(cores, int(total // limits().pairs_worth_a_task)), math.ceil(2 * entries / limits().entries_in_a_task)
    )
    tasks = max(1, min(tasks, most_shares * len(costs)))
    loads = [(0.0, task) for task in range(tasks)]
    tasks_of = {}
    for key in sorted(costs, key=costs.__getitem__, reverse=True):
        shares = max(1, min(round(costs[key] / total * min(tasks, cores)), most_shares))
        chosen = [heapq.heappop(loads) for _ in range(shares)]
        tasks_of[key] = [task for _, task in chosen]
        for load, task in chosen:
            heapq.heappush(loads, (load + costs[key] / shares, task))
    return Plan(tasks_of, tasks)


def cohorts_of(sizes: Mapping[Unit, UnitSize], entries_in_a_task: int) -> list[list[Unit]]:
    """The units in their order, with small neighbours of one period together."""
    # A cohort is never split, and its rules count against the limit of one unit's.
    most = max(1, min(limits().cost_of_a_cohort, COST_OF_AN_ENTRY * entries_in_a_task, most_rules(width=2)))

    def share(unit: Unit) -> float:
        own = (cost(sizes[unit]) - COST_OF_A_UNIT) / most
        return 1 if own > LARGEST_IN_A_COHORT else max(own, 1 / limits().units_in_a_cohort)

    periods = groupby(sizes, lambda unit: unit.period)
    return [cohort for _, own in periods for cohort in in_batches(own, share, 1)]


def plan_search(sizes: Mapping[Unit, UnitSize], cores: int, effort: int) -> Plan[Unit]:
    costs = {unit: COST_OF_A_UNIT + effort * (cost(size) - COST_OF_A_UNIT) for unit, size in sizes.items()}
    entries = sum(size.entries for size in sizes.values())
    return balance(costs, entries, cores, MOST_COPIES if effort == 1 else cores)


def shards_for(size: UnitSize, cores: int) -> int:
    """How many shards leave each few enough entries, if a record goes to every shard that owns one of its items."""

    def entries_in_a_shard(shards: int) -> float:
        by_length = enumerate(size.entries_by_length.tolist())
        return sum(entries * (1 - (1 - 1 / shards) ** (0.7 * 2**bits)) for bits, entries in by_length)

    shards = max(2, min(cores, MOST_COPIES))
    while entries_in_a_shard(shards) > limits().entries_in_a_task:
        shards = math.ceil(shards * 1.1)
    return shards
