"""Matching records to rules. A record is only compared with the antecedents filed under one of its own items."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.jit import inner_kernel, subroutine
from ruletide.progress import reached
from ruletide.records.lists import Lists
from ruletide.records.sorting import row_numbers
from ruletide.records.watching import attribute_numbers
from ruletide.schema import SIDES
from ruletide.scores.rules import PADDING, as_rows, pair_keys

# Rules that offer one item are blended as a p-norm: the best one leads, and others near it lift the item.
BLEND_POWER = 4
# An item that many rules offer says less about this record than one that few do, so it is marked down a little.
COMMON_OFFER_POWER = 0.2
PLACES_AT_ONCE = 500_000
NO_ITEMS = pa.array([], pa.string())


class _Index(NamedTuple):
    antecedents: np.ndarray  # distinct, as padded rows
    filed: Lists  # for each item, the antecedents in which it is the rarest
    rules: Lists  # for each antecedent, its rules
    consequent: np.ndarray  # of each rule, and then the bestsellers, as rules with no antecedent and no weight
    weight: np.ndarray
    head_start: np.ndarray  # of each item
    # An item is offered only where its slot is free. That is its own number, or one for its column of attributes.
    slot_of: np.ndarray


class _Scratch(NamedTuple):
    """Each has a place for every item."""

    held_by: np.ndarray  # the last record that held it
    offered_to: np.ndarray  # the last record that it was offered to
    offers: np.ndarray  # the items offered to the present record
    best_rule: np.ndarray
    weight_of: np.ndarray


class Suggestions(NamedTuple):
    """Each record's items, best first, each with the best rule that offers it. A bestseller's score is NaN."""

    record: np.ndarray
    rank: np.ndarray
    item: np.ndarray
    score: np.ndarray
    rule: np.ndarray


@dataclass(frozen=True)
class Recommender:
    names: pa.Array
    index: _Index
    antecedent_of: np.ndarray
    blends: bool
    power: int  # to which the scores were raised
    prefixes: tuple[str, ...]  # of the columns of attributes, if the items are such

    @classmethod
    def of(
        cls,
        rules: pa.Table,
        blends: bool,
        bestsellers: pa.Array = NO_ITEMS,
        head_starts: pa.Table | None = None,
        prefixes: tuple[str, ...] = (),
    ) -> "Recommender":
        """`rules` has antecedent, consequent and score, best first. A rule with several consequents offers each.

        `bestsellers` fill a short list, in their order. With `head_starts`, which has item and score, the rules are
        companions, and are blended by adding their scores to the item's own.
        """
        antecedents, consequents = (rules[side].combine_chunks() for side in SIDES)
        scores = rules["score"].to_numpy()
        left, right = antecedents.flatten(), consequents.flatten()
        encoded = pa.concat_arrays([left, right, bestsellers]).dictionary_encode()
        names, numbers = encoded.dictionary, encoded.indices.to_numpy()
        source = pc.list_parent_indices(consequents).to_numpy()
        rows = as_rows(antecedents.value_lengths().to_numpy(), numbers[: len(left)])[source]
        antecedent_of = row_numbers(rows)
        distinct = np.empty((antecedent_of.max(initial=-1) + 1, rows.shape[1]), np.int32)
        distinct[antecedent_of] = rows

        uses = np.append(np.bincount(distinct[distinct != PADDING], minlength=len(names)), 2**62)
        rarest = np.take_along_axis(distinct, uses[distinct].argmin(axis=1)[:, None], axis=1)[:, 0]
        offered, weight = numbers[len(left) :].astype(np.uint32), scores[source]
        blends = blends and bool((scores >= 0).all())
        power, head_start = 1, np.zeros(len(names))
        if blends and head_starts is not None:
            head_start = head_starts["score"].take(pc.index_in(names, head_starts["item"])).fill_null(0).to_numpy()
        elif blends:
            power, by_rules = BLEND_POWER, offered[: len(right)]
            weight = (weight / (1 + np.bincount(by_rules, weight))[by_rules] ** COMMON_OFFER_POWER) ** power
        slot_of = np.arange(len(names) + 1 + len(prefixes))
        if prefixes:
            column = attribute_numbers(names, prefixes)
            slot_of[: len(names)][column >= 0] = len(names) + 1 + column[column >= 0]
        index = _Index(
            distinct,
            Lists.grouped(rarest, np.arange(len(distinct)), len(slot_of)),
            Lists.grouped(antecedent_of, np.arange(len(rows)), len(distinct)),
            offered,
            weight,
            head_start.copy(),  # numba would compile again for a read-only array
            slot_of,
        )
        return cls(names, index, antecedent_of, blends, power, prefixes)

    def suggest(self, records: Lists, names: pa.Array, top: int | None) -> Iterator[Suggestions]:
        """`records` are lists of numbers into `names`. They are taken a few at a time, to bound the memory."""
        # An item that no rule mentions gets the one spare number, or its column's slot.
        numbers = pc.index_in(names, value_set=self.names).fill_null(len(self.names)).to_numpy()
        if self.prefixes:
            slots = len(self.names) + 1 + attribute_numbers(names, self.prefixes)
            numbers = np.where(numbers < len(self.names), numbers, slots)
        top = max(1, min(top or len(self.names), len(self.names)))
        step = max(1, PLACES_AT_ONCE // top)
        for first in range(0, records.size, step):
            some = records.take(np.arange(first, min(first + step, records.size)))
            rules, weights = self._best_offers(_sorted(Lists(some.starts, numbers[some.values])), top)
            reached()
            record, place = np.nonzero(rules >= 0)
            rule, weight = rules[record, place], weights[record, place]
            score = weight ** (1 / self.power)
            yield Suggestions(record + first, place + 1, self.index.consequent[rule], score, rule)

    def _best_offers(self, records: Lists, top: int) -> tuple[np.ndarray, np.ndarray]:
        """A row of rules for each record, padded with -1, and their items' weights."""
        items = self.index.filed.size
        held_by, offered_to, offers, best_rule = np.full((4, items), -1)
        scratch = _Scratch(held_by, offered_to, offers, best_rule, np.empty(items))
        rules, weights = np.full((records.size, top), -1, np.int32), np.empty((records.size, top))
        _suggest(records, self.index, self.blends, scratch, rules, weights)
        return rules, weights

    def are_bestsellers(self, rules: np.ndarray) -> np.ndarray:
        return rules >= len(self.antecedent_of)

    def antecedents(self, rules: np.ndarray) -> np.ndarray:
        """As padded rows. That of a bestseller is empty."""
        rows = np.full((len(rules), self.index.antecedents.shape[1]), PADDING, np.int32)
        real = np.flatnonzero(~self.are_bestsellers(rules))
        rows[real] = self.index.antecedents[self.antecedent_of[rules[real]]]
        return rows


def _sorted(records: Lists) -> Lists:
    """Each record's items once and in one order, so that sums do not depend on how it was written."""
    entries = np.sort(pair_keys(np.repeat(np.arange(records.size), records.lengths), records.values))
    entries = entries[np.diff(entries, prepend=-1) > 0]
    return Lists.of(np.bincount(entries >> 32, minlength=records.size), entries.astype(np.uint32))


@inner_kernel
def _suggest(
    records: Lists, index: _Index, blends: bool, scratch: _Scratch, rules: np.ndarray, weights: np.ndarray
) -> None:
    held_by, offered_to, offers, best_rule, weight_of = scratch
    for record in range(len(rules)):
        own = records.values[records.starts[record] : records.starts[record + 1]]
        for item in own:
            held_by[item] = held_by[index.slot_of[item]] = record
        offered = 0
        for item in own:
            for place in range(index.filed.starts[item], index.filed.starts[item + 1]):
                antecedent = index.filed.values[place]
                if not _holds_all(held_by, record, index.antecedents, antecedent):
                    continue
                for position in range(index.rules.starts[antecedent], index.rules.starts[antecedent + 1]):
                    rule = index.rules.values[position]
                    consequent = index.consequent[rule]
                    if offered_to[consequent] != record:
                        offered_to[consequent], offers[offered] = record, consequent
                        offered += held_by[index.slot_of[consequent]] != record
                        weight_of[consequent] = index.head_start[consequent] + index.weight[rule]
                        best_rule[consequent] = rule
                    else:
                        best_rule[consequent] = min(best_rule[consequent], rule)
                        total = weight_of[consequent] + index.weight[rule]
                        weight_of[consequent] = total if blends else index.weight[best_rule[consequent]]
        _choose(offers[:offered], weight_of, best_rule, rules[record], weights[record])
        for rule in range(len(index.weight), len(index.consequent)):
            if offered >= rules.shape[1]:
                break
            item = index.consequent[rule]
            if held_by[index.slot_of[item]] != record and offered_to[item] != record:
                rules[record, offered], weights[record, offered] = rule, np.nan
                offered += 1


@subroutine
def _holds_all(held_by: np.ndarray, record: int, antecedents: np.ndarray, antecedent: int) -> bool:
    for column in range(antecedents.shape[1]):
        item = antecedents[antecedent, column]
        if item != PADDING and held_by[item] != record:
            return False
    return True


@subroutine
def _choose(
    offers: np.ndarray, weight_of: np.ndarray, best_rule: np.ndarray, rules: np.ndarray, weights: np.ndarray
) -> None:
    """Insertion sort into the few places that there are. Equal weights go by their best rule's rank."""
    for seen, item in enumerate(offers):
        weight, rule = weight_of[item], best_rule[item]
        place = min(seen, len(rules))
        while place and (weight > weights[place - 1] or (weight == weights[place - 1] and rule < rules[place - 1])):
            if place < len(rules):
                rules[place], weights[place] = rules[place - 1], weights[place - 1]
            place -= 1
        if place < len(rules):
            rules[place], weights[place] = rule, weight
