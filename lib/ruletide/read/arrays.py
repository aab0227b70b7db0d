"""Steps on Arrow arrays that several readers take."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Step = Callable[[pa.Array], pa.Array]


def as_mask(flags: pa.Array) -> np.ndarray:
    """Null is false."""
    return (flags.fill_null(False) if flags.null_count else flags).to_numpy(zero_copy_only=False)


def matching(texts: pa.Array, pattern: str) -> np.ndarray:
    return as_mask(pc.match_substring_regex(texts, pattern))


def either(values: pa.Array, is_chosen: np.ndarray, for_chosen: Step, for_others: Step) -> pa.Array:
    """Each value after one of two steps. Mostly one is quick, and the other passes through Python."""
    if not is_chosen.any():
        return for_others(values)
    if is_chosen.all():
        return for_chosen(values)
    chosen_before = np.cumsum(is_chosen)
    places = np.where(is_chosen, chosen_before - 1, chosen_before[-1] + np.arange(len(values)) - chosen_before)
    return pa.concat_arrays([for_chosen(values.filter(is_chosen)), for_others(values.filter(~is_chosen))]).take(places)


def each_distinct(values: pa.Array, change: Callable, kind: pa.DataType) -> pa.Array:
    """A Python function of each value that is not null, which is called once for a value that repeats."""
    distinct = values.dictionary_encode()
    return pa.array(list(map(change, distinct.dictionary.to_pylist())), kind).take(distinct.indices)


def kept_in_lists(lists: pa.ListArray, is_kept: np.ndarray) -> pa.ListArray:
    """`is_kept` goes with `lists.values`."""
    kept_before = np.zeros(len(is_kept) + 1, np.int32)
    np.cumsum(is_kept, out=kept_before[1:])
    return pa.ListArray.from_arrays(kept_before[lists.offsets], lists.values.filter(is_kept))
