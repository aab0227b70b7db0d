"""A unit too large for one task. Each shard owns some antecedents, and gets only the records that hold them.

1. One task builds the dictionary from the chunks' inventories.
2. Senders, which each get some of the records, pass them on. An item in so many records that they would swamp
   its shard is counted here instead, and its shard gets the counts. If the miner needs them, its records follow.
3. Each receiver sorts out the records of several shards on its disk, and searches one shard at a time. A record
   holds items of many shards, so this moves far fewer copies of it than a task for each shard would.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ruletide.limits import limits
from ruletide.miners.miner import Needs
from ruletide.miners.shard import Round, Shard, deal
from ruletide.records.chunk import Chunk
from ruletide.records.dictionary import ItemDictionary
from ruletide.records.inventory import Inventory
from ruletide.records.lists import Lists
from ruletide.records.units import Unit, UnitChunk, UnitSize
from ruletide.runners.dealing import deal_records, in_batches_of, merged_inventories, pieces_for, require_same_records
from ruletide.runners.heavy import HeavyCounter, PartialCounts
from ruletide.runners.plan import shards_for
from ruletide.runners.runner import Flow, Message, Runner
from ruletide.runners.spool import Spool, spool_of_records

ENTRIES_SENT_AT_ONCE = 3_000_000
SHARDS_IN_A_TASK = 20
FEWEST_RECEIVERS = 6

# Takes the unit, the number of the shard, how many there are, and the shard.
_Search = Callable[[Unit, int, int, Shard], Message]
_Delivery = ItemDictionary | Lists | PartialCounts


@dataclass(frozen=True)
class _Splitter:
    unit: Unit
    pieces: int
    senders: int
    receivers: int
    shards: int
    heavy_reach: int
    needs: Needs
    search: _Search
    hint: object

    def _chunks(self, messages: Iterator[Message[UnitChunk]]) -> Iterator[Chunk]:
        return (chunk for _, (unit, chunk), _ in messages if unit == self.unit)

    def take_inventories(self, messages: Iterator[Message[UnitChunk]]) -> Iterator[Message[Inventory]]:
        for inventory in merged_inventories(chunk.inventory for chunk in self._chunks(messages)):
            yield Message(0, inventory)

    def make_dictionary(self, messages: Iterator[Message[Inventory]]) -> Iterator[Message[ItemDictionary]]:
        dictionary, _ = ItemDictionary.of(merged_inventories(message.content for message in messages))
        for sender in range(self.senders):
            yield Message(sender, dictionary)

    def spread(self, messages: Iterator[Message[UnitChunk]]) -> Iterator[Message[Chunk]]:
        for chunk in self._chunks(messages):
            for sender, piece in deal_records(chunk, self.senders, self.pieces):
                yield Message(sender, piece, turn=1)

    def send(self, messages: Iterator[Message[Any]]) -> Iterator[Message[_Delivery]]:
        """The dictionary comes first, then the chunks."""
        if not (first := next(messages, None)):
            return
        sender, dictionary, _ = first
        receiver_of, is_heavy = deal(dictionary, self.shards) % self.receivers, dictionary.reach > self.heavy_reach
        stays, heavy = is_heavy & (not self.needs.heavy_records), HeavyCounter(is_heavy)
        for receiver in range(sender, self.receivers, self.senders):
            yield Message(receiver, replace(dictionary, labels=None) if receiver else dictionary)
        for chunks in in_batches_of(ENTRIES_SENT_AT_ONCE, (message.content for message in messages)):
            records = dictionary.encode(chunks)
            require_same_records(records.values.max(initial=0) < len(dictionary), self.unit)
            for receiver, own in _dealt(records, np.where(stays, self.receivers, receiver_of), self.receivers):
                yield Message(receiver, own)
            yield from (Message(int(receiver_of[each.antecedent]), each) for each in heavy.count(records))
        yield from (Message(int(receiver_of[each.antecedent]), each) for each in heavy.rest())

    def receive(self, messages: Iterator[Message[_Delivery]]) -> Iterator[Message]:
        sums: dict[int, np.ndarray] = {}
        dictionary = None
        with spool_of_records() as piles:
            with spool_of_records() as arrived:
                for receiver, content, _ in messages:  # noqa: B007  all of a task's messages name it
                    if isinstance(content, ItemDictionary):
                        dictionary = content
                    elif isinstance(content, Lists):
                        arrived.add(content)
                    else:
                        earlier = sums.get(content.antecedent, np.empty(0, np.int32))
                        sums[content.antecedent] = content.added_to(earlier)
                if dictionary is None:
                    return
                owner = deal(dictionary, self.shards)
                self._sort_out(arrived, piles, receiver, owner, dictionary.reach > self.heavy_reach)
            yield from self._search_shards(piles, receiver, owner, dictionary, sums)

    def _sort_out(self, arrived: Spool, piles: Spool, receiver: int, owner: np.ndarray, is_heavy: np.ndarray) -> None:
        """Pile 2n gets the records of shard n's light items, and pile 2n + 1 those of its heavy ones."""
        is_wanted = (owner % self.receivers == receiver) & (self.needs.heavy_records | ~is_heavy)
        pile_of = np.where(is_wanted, 2 * owner + is_heavy, 2 * self.shards)
        for piece in arrived.pieces():
            for pile, own in _dealt(piece, pile_of, 2 * self.shards):
                piles.add(own, pile)

    def _search_shards(
        self, piles: Spool, receiver: int, owner: np.ndarray, dictionary: ItemDictionary, sums: dict[int, np.ndarray]
    ) -> Iterator[Message]:
        this_round = Round(self.hint)
        # The first shards own the commonest items, which gain most from what the others have carried over.
        for shard in reversed(range(receiver, self.shards, self.receivers)):
            owned = owner == shard
            own_sums = {item: sums[item] for item in sums if owned[item]}
            spooled = partial(piles.pieces, 2 * shard + 1) if self.needs.heavy_records else None
            share = Shard(dictionary, piles.joined(2 * shard), owned, own_sums, spooled, this_round)
            require_same_records(_has_every_record(share), self.unit)
            yield self.search(self.unit, shard, self.shards, share)
            del share


def _dealt(records: Lists, hand_of: np.ndarray, hands: int) -> Iterator[tuple[int, Lists]]:
    """Each hand with the records that hold one of its items. An item whose hand is `hands` belongs to none."""
    wanted_by = Lists(records.starts, hand_of.astype(np.uint32).take(records.values))
    holders = wanted_by.inverted(np.arange(hands + 1) < hands)
    for hand in np.flatnonzero(holders.lengths).tolist():
        # A record is listed once for each of the hand's items in it.
        listed = holders.values[holders.starts[hand] : holders.starts[hand + 1]]
        yield hand, records.take(listed[np.append(True, listed[1:] != listed[:-1])])


def _has_every_record(shard: Shard) -> bool:
    counts = shard.holders.lengths
    for item, together in shard.summed_counts.items():
        counts[item] = together[item]
    return np.array_equal(counts[shard.owned], shard.dictionary.counts[shard.owned])


def split(
    runner: Runner,
    chunks: Flow[UnitChunk],
    unit: Unit,
    size: UnitSize,
    needs: Needs,
    search: _Search,
    hint: object = None,
) -> Flow:
    """The messages that `search` makes of each of the unit's shards."""
    cores = runner.cores
    pieces = pieces_for(size, cores)
    senders = min(pieces * size.tasks, max(cores, math.ceil(2 * size.entries / limits().entries_in_a_task)))
    shards = shards_for(size, cores)
    receivers = min(shards, max(cores, FEWEST_RECEIVERS, math.ceil(shards / SHARDS_IN_A_TASK)))
    splitter = _Splitter(unit, pieces, senders, receivers, shards, limits().entries_in_a_task // 2, needs, search, hint)
    own = chunks.route({unit.address: [0]})
    dictionaries = own.map(splitter.take_inventories).exchange(1).map(splitter.make_dictionary)
    sent = dictionaries.union(own.map(splitter.spread)).exchange(senders, ordered=True).map(splitter.send)
    return sent.exchange(receivers).map(splitter.receive)
