"""Sizes past which ruletide refuses, and the sizes that its tasks aim for. An entry is one item of one record."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """A runner hands the limits under which it was made to each of its tasks, wherever they run."""

    items_in_a_record: int = 50_000
    columns_of_attributes: int = 5000
    periods_and_groups: int = 200_000
    # The rules of one period as columns of numbers: 50 million pairs, or fewer long rules.
    bytes_of_rules: int = 1_200_000_000
    history_rows_in_a_group: int = 100_000_000
    rules_to_recommend_from: int = 20_000_000
    # A search that no score can cut short starts only if the records hold at most this many antecedents.
    antecedents_without_a_bound: int = 5_000_000
    # Comparisons of two sets of records, in one task's search for longer rules.
    comparisons_in_a_search: int = 50_000_000_000
    # The itemsets of one period as numbers: 17 million of ten items, or 50 million pairs.
    bytes_of_itemsets: int = 800_000_000
    comparisons_for_itemsets: int = 10_000_000_000  # in one task's search

    # `discover` has no options to ask for less with, so it keeps the best that fit in these, and is not refused.
    findings_in_a_unit: int = 10_000  # links, and also substitutes
    pairs_tested_as_links: int = 1_000_000  # in a unit
    items_tested_as_substitutes: int = 800
    history_rows_in_a_discovery: int = 2_000_000
    contrasted_pairs: int = 60_000
    contrasted_pairs_in_all_units: int = 6_000_000

    bytes_worth_a_task: int = 2 << 20
    bytes_in_a_split: int = 128 << 20
    # Where a row is one item, a task joins the records of about this much input.
    bytes_in_a_bucket: int = 32 << 20
    rows_in_a_bucket: int = 10_000_000
    bytes_in_a_chunk: int = 48 << 20  # of the rows that it is packed from
    entries_side_by_side: int = 250_000  # of small chunks that take a step together
    # Small units are searched together, as a cohort. Its cost is in pairs counted.
    units_in_a_cohort: int = 256
    cost_of_a_cohort: int = 12_000_000
    # On Spark, a task of a small input hands up to this many bytes of records to the driver, and saves a shuffle.
    bytes_through_the_driver: int = 16 << 20
    entries_in_a_task: int = 32_000_000
    # Threads share their memory, so they split only a unit whose entries 32 bits could not number.
    entries_in_a_thread: int = 2_000_000_000
    # Past this, or when it holds more than is still free, an embedded run moves to Spark.
    bytes_in_threads: float = math.inf
    # With fewer pairs than this, counting a period takes less time than starting one more task.
    pairs_worth_a_task: int = 20_000_000
    pairs_in_a_batch: int = 131_072  # that one step of a sweep hands to the next
    pairs_between_reports: int = 20_000_000  # of progress, which are also the chances to stop a task
    # For longer rules: the bits of one root's consequents that are held at a time; how many rules beyond the top a
    # task of a split period keeps, as some will prove redundant; and how many parts are worth reading its disk for.
    bytes_of_bits: int = 64 << 20
    spare_rules: int = 10_000
    itemsets_worth_a_stream: int = 20_000
    # A shard guesses the bar from its share of the pairs, and errs by this many standard deviations on the safe side.
    deviations_of_a_guess: float = 6
    # For itemsets: the bits that one branch may hold, and the time of setting its records apart, in words compared.
    bytes_of_a_trail: int = 1 << 30
    cost_of_a_layer: int = 400_000
    rows_in_a_part: int = 250_000


_DEFAULTS = Limits()
_in_force = ContextVar("limits", default=_DEFAULTS)


def limits() -> Limits:
    return _in_force.get()


@contextmanager
def limited(chosen: Limits) -> Iterator[None]:
    earlier = limits()
    _in_force.set(chosen)
    try:
        yield
    finally:
        _in_force.set(earlier)
