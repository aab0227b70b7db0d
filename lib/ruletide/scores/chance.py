"""What chance would give, if records kept their lengths and items their counts. docs/chance.md gives the method.

A record holds an item with the odds a × b. Records of about one length share a, and items of one count share b.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ruletide.jit import inner_kernel, subroutine
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.segments import places_within
from ruletide.records.sorting import distinct_keys
from ruletide.scores.rules import PADDING, Rules

TOLERANCE = 1e-12
MOST_ROUNDS = 2000
# Rounds to 33 bits, so that rules which chance rates alike tie, and do not differ by the fit's noise.
ROUNDER = 2.0**20 + 1
ENDLESS_PLACES = 2.0**70  # Taking some leaves the same float.


class Chance(NamedTuple):
    """A level is a count that some item has. A profile is the number of some records in each class of lengths.

    In a cohort, each unit has as many levels and places as any other, and they follow those of the unit before.
    """

    level_of: np.ndarray  # for each item
    holds: np.ndarray  # by level and class: the chance that one such record holds one such item
    places: np.ndarray  # by class: the mean length, less the items that such a record is sure to hold

    @property
    def classes(self) -> int:
        return self.holds.shape[1]

    def expected(
        self, antecedent: np.ndarray, consequent: np.ndarray, profiles: np.ndarray, profile_of: np.ndarray
    ) -> np.ndarray:
        """For padded rows of rules, each with the row of `profiles` that is its antecedent's. Best in that order."""
        expected = np.empty(len(antecedent))
        sides = (np.require(side, np.int32, ["C", "W"]) for side in (antecedent, consequent))
        used, known_for = np.empty(self.classes, np.int64), np.full(len(self.holds), -1)
        scratch = _Scratch(used, np.empty(self.classes), np.empty(self.classes), known_for, np.empty(len(self.holds)))
        _fill_expected(self, *sides, np.require(profiles, np.int32, ["C", "W"]), profile_of, scratch, expected)
        return expected


def upper_tail(count: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The chance of `count` or more, where `expected` is the mean of a Poisson count."""
    from scipy.special import gammainc  # slow to import, and most runs never need it

    return gammainc(count, expected)


def p_values(rules: Rules, records: np.ndarray | None = None) -> np.ndarray:
    """In short records a very common consequent needs less room than `expected` allows it, so the mean may be raised.

    Without that, Bread → Coffee is significant in a shuffled bakery. In a cohort, `records` has each rule's.
    """
    assert rules.expected is not None
    share = rules.consequent_count / (rules.records if records is None else records)
    return upper_tail(
        rules.count, np.clip(rules.antecedent_count * share, rules.expected, rules.expected / (1 - share / 2))
    )


def most_expected(count: np.ndarray, p_value: float) -> np.ndarray:
    """The mean at which `upper_tail` reaches `p_value`."""
    from scipy.special import gammaincinv

    return gammaincinv(count, p_value)


_fitted: WeakKeyDictionary[ItemDictionary, Chance] = WeakKeyDictionary()


def chance_of(dictionary: ItemDictionary) -> Chance:
    if (chance := _fitted.get(dictionary)) is None:
        fit = _whatever_the_length if dictionary.prefixes else _fit
        chance = _fitted[dictionary] = fit(dictionary, *_levels(dictionary))
    return chance


def _levels(dictionary: ItemDictionary) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each item's level; and by unit and level, its count and its number of items. Spare levels have no items."""
    width = int(dictionary.counts.max(initial=0)) + 1
    keys, numbers = distinct_keys(dictionary.unit_of * np.int64(width) + dictionary.counts)
    unit, count = np.divmod(keys, width)
    level = places_within(unit.searchsorted(np.arange(dictionary.units + 1)))
    counts, items = np.zeros((2, dictionary.units, level.max(initial=-1) + 1), np.int64)
    counts[unit, level], items[unit, level] = count, np.bincount(numbers)
    return (unit * counts.shape[1] + level)[numbers], counts, items


def _whatever_the_length(
    dictionary: ItemDictionary, level_of: np.ndarray, counts: np.ndarray, _items: np.ndarray
) -> Chance:
    """A row of attributes has a place for each column, so no item takes another's, and `expected` is n·m / N."""
    holds = counts / dictionary.records_of_unit[:, None]
    return Chance(level_of, holds.reshape(-1, 1), np.full(dictionary.units, ENDLESS_PLACES))


def _fit(dictionary: ItemDictionary, level_of: np.ndarray, counts: np.ndarray, items: np.ndarray) -> Chance:
    """The axes are unit, level and class."""
    entries = dictionary.entries_of_class
    records = dictionary.records_of_class * (entries > 0)
    is_sure, is_open = _settled_cells(records, entries, counts, items)
    places = entries / np.maximum(records, 1) - (is_sure * items[:, :, None]).sum(axis=1)
    open_counts = counts - (is_sure * records[:, None]).sum(axis=2)

    shares = places / np.maximum(entries.sum(axis=1, keepdims=True), 1)
    by_level = _Margin.of(counts.astype(float), items, open_counts, is_open, records)
    by_class = _Margin.of(shares, records, places, is_open.swapaxes(1, 2), items)
    _balance(by_level, by_class)
    odds = is_open * by_level.odds[:, :, None] * by_class.odds[:, None]
    return Chance(level_of, np.where(is_sure, 1, odds / (1 + odds)).reshape(-1, places.shape[1]), places.ravel())


def _settled_cells(
    records: np.ndarray, entries: np.ndarray, counts: np.ndarray, items: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where the margins leave a record no way to lack the item, and where they leave a choice.

    The k longest records can take each item k times at most (Gale and Ryser). If they need all that, they all hold the
    items of count k or more, and no other record holds a rarer one. Odds would only creep towards such values.
    """
    longest, needed = (each[:, ::-1].cumsum(axis=1)[:, ::-1] for each in (records, entries))
    counts, is_used = counts[:, :, None], records[:, None] > 0
    is_tight = (items[:, :, None] * np.minimum(counts, longest[:, None])).sum(axis=1) == needed
    # The nearest tight k among the classes up to each, and among those past it.
    above = np.minimum.accumulate(np.where(is_tight, longest, longest[:, :1] + 1), axis=1)
    past = np.pad(np.where(is_tight, longest, 0)[:, :0:-1], ((0, 0), (1, 0)))
    below = np.maximum.accumulate(past, axis=1)[:, ::-1]
    is_sure = (counts >= above[:, None]) & is_used
    return is_sure, (counts > below[:, None]) & is_used & ~is_sure


class _Margin(NamedTuple):
    """Each unit's levels, or its classes. Each has `members`. `wanted` is the odds of all its open cells together."""

    odds: np.ndarray
    members: np.ndarray
    wanted: np.ndarray
    is_open: np.ndarray

    @classmethod
    def of(
        cls, guess: np.ndarray, members: np.ndarray, held: np.ndarray, is_open: np.ndarray, others: np.ndarray
    ) -> "_Margin":
        lacked = (is_open * others[:, None]).sum(axis=2) - held
        wanted = np.divide(held, lacked, np.ones(held.shape), where=lacked > 0)
        return cls(guess, members.astype(float), wanted, is_open.copy(order="C"))


@inner_kernel
def _balance(one: _Margin, other: _Margin) -> None:
    for unit in range(len(one.odds)):
        for _ in range(MOST_ROUNDS):
            if _rescale(one, other, unit) + _rescale(other, one, unit) < TOLERANCE:
                break


@subroutine
def _rescale(own: _Margin, other: _Margin, unit: int) -> float:
    """Scale each by its wanted odds over its present ones, which is quick for common items too. Gives the change."""
    most = 0.0
    for row in range(own.odds.shape[1]):
        held = missed = 0.0
        for column in range(other.odds.shape[1] if own.members[unit, row] else 0):
            if own.is_open[unit, row, column]:
                odds = own.odds[unit, row] * other.odds[unit, column]
                lacking = other.members[unit, column] / (1 + odds)
                held, missed = held + lacking * odds, missed + lacking
        if held:
            step = own.wanted[unit, row] * missed / held
            own.odds[unit, row] *= step
            most = abs(step - 1) if abs(step - 1) > most else most
    return most


class _Scratch(NamedTuple):
    # For the present antecedent: the classes that its records are in, and in each the places that it leaves free,
    # and one over those that chance would leave.
    used: np.ndarray
    free: np.ndarray
    per_place: np.ndarray
    # By level, as single consequents of one count have the same answer: the profile that it is known for.
    known_for: np.ndarray
    known: np.ndarray


@inner_kernel
def _fill_expected(
    chance: Chance,
    antecedent: np.ndarray,
    consequent: np.ndarray,
    profiles: np.ndarray,
    profile_of: np.ndarray,
    scratch: _Scratch,
    expected: np.ndarray,
) -> None:
    used = 0
    for rule in range(len(expected)):
        profile, level = profile_of[rule], chance.level_of[consequent[rule, 0]]
        if rule == 0 or profile != profile_of[rule - 1]:
            used = _leave_places(chance, antecedent, rule, profiles, profile, scratch)
        if consequent.shape[1] > 1 or scratch.known_for[level] != profile:
            total = 0.0
            for place in range(used):
                kind, free = scratch.used[place], scratch.free[place]
                records = float(profiles[profile, kind])
                for column in range(consequent.shape[1]):
                    holds = _holds(chance, consequent[rule, column], kind)
                    if holds < 1:
                        records *= holds * free * scratch.per_place[place] if free > 0 else 0.0
                        free -= 1
                total += records
            scratch.known_for[level], scratch.known[level] = profile, total * ROUNDER - (total * ROUNDER - total)
        expected[rule] = scratch.known[level]


@subroutine
def _holds(chance: Chance, item: int, kind: int) -> float:
    """Padding takes no place, like an item that is sure to be there."""
    return 1.0 if item == PADDING else chance.holds[chance.level_of[item], kind]


@subroutine
def _leave_places(
    chance: Chance, antecedent: np.ndarray, rule: int, profiles: np.ndarray, profile: int, scratch: _Scratch
) -> int:
    used, classes = 0, chance.holds.shape[1]
    unit = chance.level_of[antecedent[rule, 0]] * (len(chance.places) // classes) // len(chance.holds)
    for kind in range(classes):
        if profiles[profile, kind]:
            free = usually_free = chance.places[unit * classes + kind]
            for column in range(antecedent.shape[1]):
                holds = _holds(chance, antecedent[rule, column], kind)
                if holds < 1:
                    free, usually_free = free - 1, usually_free - holds
            scratch.used[used], scratch.free[used], scratch.per_place[used] = kind, free, 1 / usually_free
            used += 1
    return used
