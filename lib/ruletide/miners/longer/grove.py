"""Getting roots ready for the walk: the items that each one meets often enough, its partners, and their bits."""

from typing import NamedTuple

import numpy as np

from ruletide.jit import inner_kernel, int64
from ruletide.miners.bitsets import fill_bits
from ruletide.miners.pairs.counting import count_together
from ruletide.records.lists import Lists


class Grove(NamedTuple):
    """Roots whose bits take equally many words. A row is one partner of one root."""

    roots: np.ndarray
    partners: np.ndarray
    counts: np.ndarray  # of the records that the partner shares with its root
    extends: np.ndarray  # whether it may extend its root
    bits: np.ndarray
    classes: np.ndarray  # for each root and bit; no columns unless chance plays a part
    starts: np.ndarray  # of each root's rows. Any before the first are the first root's too, but only to extend it


class Partners(NamedTuple):
    """Rows of a grove in the making."""

    items: np.ndarray
    counts: np.ndarray
    extends: np.ndarray

    @classmethod
    def room(cls, rows: int) -> "Partners":
        return cls(np.empty(rows, np.uint32), np.empty(rows, np.int32), np.empty(rows, bool))

    def at(self, rows: np.ndarray | slice) -> "Partners":
        return Partners(*(column[rows] for column in self))


class Demands(NamedTuple):
    """What partners are chosen by, as in `Scope` and `Bar`."""

    position: np.ndarray
    antecedents: np.ndarray
    consequents: np.ndarray
    shortest: int
    longest: int
    drops_redundant: bool
    floor: int
    count_at: np.ndarray


@inner_kernel
def list_partners(root: int, counts: np.ndarray, met: np.ndarray, demands: Demands, rows: Partners, first: int) -> int:
    """Fill `rows` from `first` on, and return their end: `first` if they can form no rule. `counts` is zeroed."""
    items, shared, extends = rows
    root_count, counts[root] = counts[root], 0
    frequent = np.uint64(first)
    for place in range(len(met)):
        item = met[place]
        count, counts[item] = counts[item], 0
        items[frequent], shared[frequent] = item, count
        frequent += np.uint64(count >= demands.floor)

    most = root_count - demands.drops_redundant
    extending, fewest = 0, root_count
    for row in range(first, int64(frequent)):
        is_later = demands.position[items[row]] > demands.position[root]
        extends[row] = is_later and demands.antecedents[items[row]] and shared[row] <= most
        if extends[row]:
            extending += 1
            fewest = shared[row] if shared[row] < fewest else fewest
    if extending + 1 < demands.shortest:
        return first

    least = demands.count_at[fewest] if extending == 1 or demands.longest == 2 else 0
    end = first
    for row in range(first, int64(frequent)):
        items[end], shared[end], extends[end] = items[row], shared[row], extends[row]
        end += extends[row] or (demands.consequents[items[row]] and least <= shared[row] <= most)
    return end if end - first >= demands.shortest else first  # a rule needs a consequent besides


@inner_kernel
def fill_grove(
    records: Lists,
    holders: Lists,
    roots: np.ndarray,
    demands: Demands,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
    rows: Partners,
    enough: int,
    starts: np.ndarray,
    bits: np.ndarray,
) -> int:
    """Take roots until there are `enough` rows, and return how many. The last gets no `bits` if they would not fit."""
    counts, met, masks = scratch
    done = 0
    while done < len(roots) and starts[done] < enough:
        root, first = roots[done], starts[done]
        distinct = count_together(records, holders, root, counts, met)
        done += 1
        starts[done] = end = list_partners(root, counts, met[:distinct], demands, rows, first)
        if first < end <= len(bits):
            visits = holders.values[holders.starts[root] : holders.starts[root + 1]]
            fill_bits(records, visits, rows.items[first:end], masks, bits[first:end])
    return done
