"""What the searches of one unit in one process have found so far. It raises their bar, and refuses too much."""

import threading

import numpy as np

from ruletide.errors import InputError
from ruletide.limits import limits
from ruletide.miners.itemsets.goal import Goal
from ruletide.miners.itemsets.listing import ItemsetList
from ruletide.miners.itemsets.query import ItemsetQuery
from ruletide.records.dictionary import ItemDictionary


class Harvest:
    def __init__(self, query: ItemsetQuery, dictionary: ItemDictionary) -> None:
        self.query, self.goal = query, Goal.of(query, dictionary)
        self._lock = threading.Lock()
        self._fresh: list[ItemsetList] = []
        self._bytes = 0
        # The top so far, and which of it no task has yet handed over.
        self._leaders, self._is_unclaimed = ItemsetList.joined([]), np.empty(0, bool)

    def add(self, found: ItemsetList) -> None:
        with self._lock:
            self._fresh.append(found)
            self._bytes += found.bytes
            # Ranking a long list again for each batch would take quadratic time.
            if (top := self.query.top) and 4 * sum(each.size for each in self._fresh) >= top:
                self._lead(top)
            refuse_too_large(self.query, self._bytes)

    def raise_bar(self, count: int) -> None:
        """To a count that the whole top is known to reach."""
        with self._lock:
            if count > self.goal.bar:
                self.goal = self.goal.raised_to(count, np.empty(0, np.uint32))

    def hand_over(self) -> list[ItemsetList]:
        """What may be in the listing, and has not been handed over before."""
        with self._lock:
            if self.query.top:
                self._lead(self.query.top)
                self._fresh = [self._leaders.take(np.flatnonzero(self._is_unclaimed))]
                self._is_unclaimed[:] = False
            handed, self._fresh = self._fresh, []
            return handed

    def _lead(self, top: int) -> None:
        """Cut to the top, and raise the bar to its last itemset."""
        found = ItemsetList.joined([self._leaders, *self._fresh])
        order = found.order(top)
        self._is_unclaimed = np.append(self._is_unclaimed, np.ones(found.size - self._leaders.size, bool))[order]
        self._leaders, self._fresh = found.take(order), []
        self._bytes = self._leaders.bytes
        if len(order) == top:
            last = found.take(order[-1:])
            self.goal = self.goal.raised_to(int(last.counts[0]), last.items.values)


def refuse_too_large(query: ItemsetQuery, size: int) -> None:
    """`size` is in bytes."""
    if size > limits().bytes_of_itemsets:
        raise InputError(
            f"The {query.kind} itemsets of one period take more than {limits().bytes_of_itemsets / 1e6:,g} MB, "
            f"which is the limit. Ask for fewer, with {_remedies(query)}."
        )


def refuse_too_long(query: ItemsetQuery, comparisons: int) -> None:
    if comparisons > limits().comparisons_for_itemsets:
        raise InputError(
            f"The search for {query.kind} itemsets needs more than {limits().comparisons_for_itemsets:,} comparisons, "
            f"which is the limit. Narrow it with {_remedies(query)}."
        )


def _remedies(query: ItemsetQuery) -> str:
    remedies = [
        *["--kind closed"] * (query.kind == "frequent"),
        *["--kind closed with --top"] * (query.kind == "maximal"),
        *["a smaller --top" if query.top else "--top (such as --top 10000)"] * (query.kind != "maximal"),
        *["a lower --min-size"] * bool(query.top and query.min_size > 2),
        *["a lower --max-size"] * (not query.top),
        "a higher --min-support or --min-count",
    ]
    return ", ".join(remedies[:-1]) + f", or {remedies[-1]}"
