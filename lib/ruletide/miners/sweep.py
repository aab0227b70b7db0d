"""Explode and reduce for pair rules, one antecedent at a time, so that pairs never exist as rows."""

import heapq
from typing import Any, NamedTuple

import numpy as np

from ruletide.jit import inner_kernel, kernel
from ruletide.records.lists import Lists, fetch_ahead
from ruletide.scores.filters import Thresholds, passes

# One record's worth of evidence. Integer sums do not depend on their order, and this unit divides by 1 to 22.
WHOLE_RECORD = 232_792_560 * 16
RESPLITS = 3


class Criteria(NamedTuple):
    """Which pairs a sweep keeps. A limit of 0 is no limit."""

    consequents: np.ndarray
    least: Thresholds
    top: int
    top_per_antecedent: int
    splits_records: bool
    strict: bool
    most_rules: int


class Summed(NamedTuple):
    """Counts that were made where the records lie: counts[row_of[item]], for the items whose row is not -1."""

    row_of: np.ndarray
    counts: np.ndarray
    evidence: np.ndarray


@inner_kernel
def count_together(records: Lists, holders: Lists, item: int, counts: np.ndarray, met: np.ndarray) -> int:
    """Add up the items of the records that hold `item`. They are listed in `met`, whose used length is returned."""
    distinct = np.uint64(0)
    for place in range(holders.starts[item], holders.starts[item + 1]):
        fetch_ahead(records, holders.values, place)
        record = holders.values[place]
        for position in range(records.starts[record], records.starts[record + 1]):
            other = records.values[position]
            # No branch: whether an item is new cannot be predicted.
            met[distinct] = other
            distinct += np.uint64(counts[other] == 0)
            counts[other] += 1
    return np.int64(distinct)  # type: ignore[return-value]


@kernel
def share_once(records: Lists, visits: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    """Split each visited record among its items in proportion to `weights`, and add the shares to `sums`."""
    for record in visits:
        first, end = records.starts[record], records.starts[record + 1]
        total = 0
        for position in range(first, end):
            total += weights[records.values[position]]
        scale = WHOLE_RECORD / max(total, 1)
        for position in range(first, end):
            other = records.values[position]
            sums[other] += np.int64(weights[other] * scale + 0.5)


@kernel
def _share_out(
    records: Lists, holders: Lists, item: int, met: np.ndarray, allowed: np.ndarray, evidence: np.ndarray
) -> None:
    """Split each record of `item` among its consequents, into evidence[0]: evenly, then as the last split went."""
    weights, sums = evidence[0], evidence[1]
    for other in met:
        weights[other] = allowed[other] and other != item
    for _ in range(1 + RESPLITS):
        share_once(records, holders.values[holders.starts[item] : holders.starts[item + 1]], weights, sums)
        for other in met:
            weights[other], sums[other] = sums[other], 0


@kernel
def _with_room(rows: np.ndarray, needed: int) -> np.ndarray:
    if needed <= len(rows):
        return rows
    larger = np.empty(needed + needed // 2, rows.dtype)
    for place in range(len(rows)):
        larger[place] = rows[place]
    return larger


@kernel
def _keep_best(heap: list, limit: int, key: tuple[int, int, int]) -> None:
    if len(heap) < limit:
        heapq.heappush(heap, key)
    elif key > heap[0]:
        heapq.heapreplace(heap, key)


@kernel
def sweep(
    records: Lists,
    holders: Lists,
    summed: Summed,
    item_counts: np.ndarray,
    antecedents: np.ndarray,
    watched: Lists,
    criteria: Criteria,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int, int]:
    """Count every pair of `antecedents`, which come by rising count and then by name.

    In that order a pair that `top` earlier ones match in count is outranked by them all under every monotone
    estimator and every parameter, so one heap of counts decides what to keep, ties included.

    Returns the kept pairs as flat (antecedent, consequent, count) rows; their evidence; the pair_counts as flat
    (count, antecedent count, pairs) rows; and, if any lists are `watched`, how many allowed and watched pairs were met.
    """
    items = len(item_counts)
    counts, met = np.zeros(items, np.int32), np.empty(items + 1, np.uint32)
    evidence = np.zeros((2, items if criteria.splits_records else 0), np.int64)
    kept, kept_evidence, size = np.empty(3072, np.int32), np.empty(1024, np.int64), 0
    pair_counts, cells = np.empty(3072, np.int64), 0
    pairs_with_count = np.zeros(item_counts[antecedents[-1]] + 1 if len(antecedents) else 1, np.int64)
    strongest = [(0, 0, 0) for _ in range(0)]
    own = [(0, 0, 0) for _ in range(0)]
    allowed_pairs, watched_pairs, highest = 0, 0, 0

    for turn, antecedent in enumerate(antecedents):
        antecedent_count = item_counts[antecedent]
        if summed.row_of[antecedent] < 0:
            distinct = count_together(records, holders, antecedent, counts, met)
        else:
            distinct = 0
            for other, count in enumerate(summed.counts[summed.row_of[antecedent]]):
                counts[other], met[distinct] = count, other
                distinct += count > 0
                if criteria.splits_records:
                    evidence[0, other] = summed.evidence[summed.row_of[antecedent], other]
        if criteria.splits_records and summed.row_of[antecedent] < 0:
            _share_out(records, holders, antecedent, met[:distinct], criteria.consequents, evidence)
        counts[antecedent] = 0
        if len(watched.starts) > 1:
            for place in range(watched.starts[antecedent], watched.starts[antecedent + 1]):
                watched_pairs += counts[watched.values[place]] > 0
            for consequent in met[:distinct]:
                allowed_pairs += criteria.consequents[consequent] and consequent != antecedent

        floor = strongest[0] if 0 < criteria.top == len(strongest) else (-1, 0, 0)
        own.clear()
        for consequent in met[:distinct]:
            count = np.int64(counts[consequent])
            counts[consequent] = 0
            pairs_with_count[count] += 1
            highest = max(highest, int(count))
            weight = evidence[0, consequent] if criteria.splits_records else count
            # An estimator that is not strict may tie a pair with earlier ones of a smaller antecedent count.
            tie = count if criteria.strict else antecedent_count
            if weight < floor[0] or (weight == floor[0] and tie <= floor[1]):
                continue
            if criteria.consequents[consequent] and passes(
                count, antecedent_count, item_counts[consequent], criteria.least
            ):
                key: Any = (weight, count, -np.int64(consequent))
                if criteria.top_per_antecedent:
                    _keep_best(own, criteria.top_per_antecedent, key)
                else:
                    own.append(key)

        kept, kept_evidence = _with_room(kept, 3 * (size + len(own))), _with_room(kept_evidence, size + len(own))
        for weight, count, negated_consequent in own:
            kept[3 * size], kept[3 * size + 1], kept[3 * size + 2] = antecedent, -negated_consequent, count
            kept_evidence[size] = weight
            size += 1
            if criteria.top:
                _keep_best(strongest, criteria.top, (weight, count if criteria.strict else antecedent_count, 0))
        if size > criteria.most_rules:
            break

        if turn + 1 == len(antecedents) or item_counts[antecedents[turn + 1]] != antecedent_count:
            for count in range(1, highest + 1):
                if pairs_with_count[count]:
                    pair_counts = _with_room(pair_counts, 3 * cells + 3)
                    pair_counts[3 * cells], pair_counts[3 * cells + 1] = count, antecedent_count
                    pair_counts[3 * cells + 2], pairs_with_count[count] = pairs_with_count[count], 0
                    cells += 1
            highest = 0

    return kept[: 3 * size], kept_evidence[:size], pair_counts[: 3 * cells], allowed_pairs, watched_pairs


@kernel
def unbeaten(count: np.ndarray, antecedent_count: np.ndarray, top: int) -> np.ndarray:
    """The sweep's cut for pairs that several sweeps kept. They come by antecedent count, and then by name."""
    strongest = [(0, 0, 0) for _ in range(0)]
    kept = np.empty(len(count), np.bool_)
    for pair in range(len(count)):
        key: Any = (np.int64(count[pair]), np.int64(antecedent_count[pair]), 0)
        kept[pair] = len(strongest) < top or key > strongest[0]
        _keep_best(strongest, top, key)
    return kept
