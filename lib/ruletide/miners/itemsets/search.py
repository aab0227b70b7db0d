"""One thread's search: it feeds branches to the kernels, empties their tray, and makes layers where they ask."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from ruletide.limits import limits
from ruletide.miners.bitsets import bits_within
from ruletide.miners.itemsets.branches import Workshop, fits_in_bits, open_branch, search_branches
from ruletide.miners.itemsets.descent import descend
from ruletide.miners.itemsets.harvest import Harvest, refuse_too_large, refuse_too_long
from ruletide.miners.itemsets.layer import Base, Layer, reduced
from ruletide.miners.itemsets.listing import ItemsetList, bytes_of
from ruletide.miners.itemsets.trail import (
    CANDIDATES,
    FIRST,
    FIXED,
    OPTIONS,
    SIZE,
    Trail,
    count_of,
    deepened,
    goes_on,
    row_of,
)
from ruletide.miners.itemsets.tray import COMPARISONS, ROWS, ROWS_WANTED, STEPS_LEFT, VALUES_WANTED, Tray
from ruletide.progress import reached
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.lists import Lists

ROWS_IN_THE_FIRST_TRAY = 2_000
MOST_ROWS_IN_A_TRAY = 200_000
USUAL_SIZE = 16  # of an itemset, for which a tray has room
COMPARISONS_IN_A_LAYER = 50_000  # which take as long as making one
SHARE_OF_WORK_BEFORE_FORESIGHT = 1 / 64

# Reads some records once more, in pieces.
Pieces = Callable[[], Iterable[Lists]]


class ItemsetSearch:
    """`foresee` is called once the search has grown costly. It may refuse sooner than the limits would."""

    samples = 0  # every branch is followed

    def __init__(
        self, harvest: Harvest, first: Base, dictionary: ItemDictionary, foresee: Callable[[], object] | None = None
    ) -> None:
        longest, self._foresee = len(dictionary.records_of_length), foresee
        self._harvest, self._shop = harvest, Workshop.of(len(first.names), longest)
        # The bar rises only as the tray is emptied.
        self._most_rows = min(harvest.goal.top // 2 + 1, MOST_ROWS_IN_A_TRAY)
        self._rows = min(self._most_rows, ROWS_IN_THE_FIRST_TRAY)
        self._tray = Tray.empty(self._rows, USUAL_SIZE * self._rows, longest, self.samples)
        self._report()

    def search(self, layer: Layer, branches: np.ndarray) -> None:
        while len(branches):
            goal = self._harvest.goal
            opened, trail, is_unfinished = search_branches(layer, branches, goal, self._shop, self._tray)
            branch, branches = branches[opened - 1], branches[opened:]
            if is_unfinished:
                self._follow(trail)
                if len(trail.frames) == 1 and self._stem_goes_on():
                    base, kept, candidates = self._read_stem()
                    visits = layer.holders.values[layer.holders.starts[branch] : layer.holders.starts[branch + 1]]
                    self.search_layer(base, reduced(layer.records, kept, len(layer.base.names), visits), candidates)

    def search_streamed(self, base: Base, branch: int, pieces: Pieces) -> None:
        """A branch whose records are too many to gather. Without their rare items they may fit, or else as bits."""
        if base.counts[branch] < self._harvest.goal.bar:
            return
        words = self._open_streamed(base, branch, pieces)
        self._follow(self._shop.stem)
        if not self._stem_goes_on():
            return
        own, kept, candidates = self._read_stem()
        own_pieces = partial(reduced_pieces, pieces, kept, len(base.names))
        if (entries := int(own.counts.sum())) <= limits().entries_in_a_task:
            self.search_layer(own, Lists.joined(own_pieces(), entries), candidates)
        elif fits_in_bits(self._shop):
            self._follow(deepened(self._shop.stem, self._bits_of(pieces, words), self._shop.longest))
        else:
            for child in range(candidates):
                self.search_streamed(own, child, partial(_holding, own_pieces, np.arange(len(kept)) == child))

    def empty_tray(self) -> None:
        counts, starts, values, totals, *_ = self._tray
        if rows := int(totals[ROWS]):
            self._harvest.add(ItemsetList(counts[:rows], Lists(starts[: rows + 1], values[: starts[rows]])))
            self._rows = min(self._most_rows, max(self._rows, 2 * rows))
            self._tray, totals[ROWS] = self._tray.renewed(self._rows, USUAL_SIZE * self._rows), 0

    def search_layer(self, base: Base, records: Lists, candidates: int) -> None:
        holders = records.inverted(np.arange(len(base.names)) < candidates)
        self._tray.totals[COMPARISONS] += COMPARISONS_IN_A_LAYER
        self.search(Layer(base, records, holders), np.arange(candidates))

    def _follow(self, trail: Trail) -> None:
        while not descend(trail, self._harvest.goal, self._tray):
            if self._tray.totals[ROWS_WANTED]:
                self._make_room()
            self._report()

    def _make_room(self) -> None:
        """An empty tray may be enough, and under a higher bar it may take less."""
        tray = self._tray
        rows, values = int(tray.totals[ROWS_WANTED]), int(tray.totals[VALUES_WANTED])
        tray.totals[ROWS_WANTED] = 0
        if tray.totals[ROWS]:
            self.empty_tray()
            return
        refuse_too_large(self._harvest.query, bytes_of(rows, values))
        self._tray = tray.renewed(rows + self._rows, values + USUAL_SIZE * self._rows)

    def _report(self) -> None:
        comparisons = self._tray.totals[COMPARISONS]
        refuse_too_long(self._harvest.query, comparisons)
        if self._foresee and comparisons > SHARE_OF_WORK_BEFORE_FORESIGHT * limits().comparisons_for_itemsets:
            self._foresee()
            self._foresee = None
        if self._tray.totals[STEPS_LEFT] <= 0:
            self._tray.totals[STEPS_LEFT] = limits().pairs_between_reports
            if self._harvest.query.top and 16 * self._tray.totals[ROWS] >= self._rows:  # enough to raise the bar
                self.empty_tray()
        reached()

    def _stem_goes_on(self) -> bool:
        return goes_on(self._shop.stem.frames[0], self._shop.stem.options[0], self._harvest.goal)

    def _read_stem(self) -> tuple[Base, np.ndarray, int]:
        """The base of a layer for the stem, its options' numbers in the layer above, and how many are candidates."""
        stem = self._shop.stem
        frame = stem.frames[0].tolist()
        options = stem.options[0, frame[FIRST] : frame[OPTIONS]]
        rows = row_of(options)
        base = Base(stem.members[0, : frame[SIZE]].copy(), frame[FIXED], stem.names[rows], count_of(options))
        return base, self._shop.items[rows], frame[CANDIDATES] - frame[FIRST]

    def _open_streamed(self, base: Base, branch: int, pieces: Pieces) -> int:
        """Gives how many words the pieces take as bits."""
        counts, words = self._shop.counts[: len(base.names)], 0
        for piece in pieces():
            counts += np.bincount(piece.values, minlength=len(counts))
            words += (piece.size + 63) // 64
        met = np.flatnonzero(counts)
        self._shop.met[: len(met)] = met
        open_branch(base, branch, len(met), self._harvest.goal, self._shop)
        self._tray.totals[COMPARISONS] += COMPARISONS_IN_A_LAYER + 64 * words
        self._report()
        return words

    def _bits_of(self, pieces: Pieces, words: int) -> np.ndarray:
        items = self._shop.items[: self._shop.stem.frames[0, OPTIONS]]
        bits, filled = np.empty((len(items), words), np.int64), 0
        for piece in pieces():
            own = bits_within(piece, np.arange(piece.size, dtype=np.uint32), items, self._shop.masks)
            bits[:, filled : filled + own.shape[1]] = own
            filled += own.shape[1]
        return bits


def reduced_pieces(pieces: Pieces, kept: np.ndarray, items: int) -> Iterator[Lists]:
    return (reduced(piece, kept, items) for piece in pieces())


def _holding(pieces: Pieces, wanted: np.ndarray) -> Iterator[Lists]:
    return (piece.holding(wanted) for piece in pieces())
