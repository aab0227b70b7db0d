"""A split unit whose shards can only draft their results. The miner reviews the draft, and asks for what it lacks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple

import numpy as np

from ruletide.miners.counting import ItemsetCounts
from ruletide.miners.miner import CountFirst, Note, Reviewer, SearchAgain, State
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.units import Unit, UnitChunk, UnitSize
from ruletide.runners.counting import Counted, CountRequest, Itemsets, count_itemsets_in
from ruletide.runners.runner import Flow, Message, Runner
from ruletide.runners.states import ShardState, merged
from ruletide.scores.rules import PADDING


def search_in_rounds(
    runner: Runner,
    chunks: Flow[UnitChunk],
    unit: Unit,
    size: UnitSize,
    miner: Reviewer[State],
    search: Callable[[Any], Flow[ShardState[State]]],
) -> Flow[ShardState[State]]:
    """The unit's one final state. `search` gives the states of its shards, from a hint that is None at first."""
    steps, hint = _Review(miner), None
    while True:
        outcome, notes = search(hint).exchange(1).map(steps.first).keep()
        if notes.of(_Counting):
            counted = count_itemsets_in(runner, chunks, {unit: {unit: size}}, outcome, progress=0)
            outcome, notes = counted.map(steps.second).keep()
        if not (again := notes.of(SearchAgain)):
            return outcome
        hint = again[0].hint


class _Counting(NamedTuple):
    """Tells the driver that the flow holds a request."""


class _Waiting(NamedTuple, Generic[State]):
    dictionary: ItemDictionary
    state: State
    itemsets: np.ndarray


@dataclass(frozen=True)
class _Review(Generic[State]):
    miner: Reviewer[State]

    def first(self, shards: Iterator[Message[ShardState[State]]]) -> Iterator[Message | Note]:
        yield from self._reviewed(*merged(self.miner, (message.content for message in shards)), None)

    def second(self, answers: Iterator[Message[Counted[Unit, _Waiting[State]]]]) -> Iterator[Message | Note]:
        for _, (unit, counts, (dictionary, state, itemsets)), _ in answers:
            yield from self._reviewed(
                unit, dictionary, state, ItemsetCounts(itemsets, counts.reshape(len(itemsets), -1))
            )

    def _reviewed(
        self, unit: Unit, dictionary: ItemDictionary, state: State, counted: ItemsetCounts | None
    ) -> Iterator[Message | Note]:
        outcome = self.miner.review(dictionary, state, counted)
        if isinstance(outcome, SearchAgain):
            yield Note(outcome)
        elif isinstance(outcome, CountFirst):
            waiting = _Waiting(dictionary, state, outcome.itemsets)
            yield Message(0, CountRequest(unit, _named(outcome, dictionary), waiting))
            yield Note(_Counting())
        else:
            yield Message(0, ShardState(unit, dictionary, outcome))


def _named(asked: CountFirst, dictionary: ItemDictionary) -> Itemsets:
    """With only the names that they use, as counting indexes the records of every name."""
    itemsets, classes = asked
    used = np.unique(itemsets[itemsets != PADDING])
    rows = np.where(itemsets == PADDING, PADDING, np.searchsorted(used, itemsets)).astype(np.int32)
    return Itemsets(dictionary.names.take(used), rows, classes)
