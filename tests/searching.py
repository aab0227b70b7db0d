"""The engine's search on records that are already in one process, for tests and benchmarks of the search alone."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ruletide.jobs.mine_tasks import RuleMiner
from ruletide.jobs.rows import rule_rows
from ruletide.limits import limited, limits
from ruletide.miners.miner import Note
from ruletide.miners.query import Query
from ruletide.miners.rules import Findings, search
from ruletide.miners.shard import Shard, deal
from ruletide.records.chunk import Chunk
from ruletide.records.dictionary import assemble
from ruletide.records.lists import Lists
from ruletide.records.units import Unit, UnitChunk, UnitSize
from ruletide.runners.embedded import EmbeddedRunner
from ruletide.runners.runner import Message
from ruletide.runners.searching import search_units
from ruletide.schema import build_table, table_schema
from ruletide.scores.estimators import parse_rankings
from ruletide.scores.measures import ALWAYS_WRITTEN
from ruletide.scores.order import Cut


def top_rules(
    records: pa.ListArray,
    estimator: Any = "direct",
    top: int | None = 10_000,
    top_per_antecedent: int | None = None,
    shards: int = 1,
    is_split: bool = False,
    **query_fields: Any,
) -> pa.Table:
    query = Query(parse_rankings([estimator]), Cut(top, top_per_antecedent), **query_fields)
    items = records.flatten().cast(pa.string()).dictionary_encode()
    rows = Lists.of(records.value_lengths().to_numpy(), items.indices.to_numpy())
    chunk = Chunk.pack(rows, np.arange(rows.size), items.dictionary, None, None)
    dictionary, found = _search_split(chunk, query) if is_split else _search_copies(chunk, query, shards)
    schema = table_schema("rules", measures=ALWAYS_WRITTEN)
    parts = rule_rows(dictionary, *next(found.listed(query)), ALWAYS_WRITTEN)
    return pa.concat_tables([schema.empty_table(), *(build_table(schema, part()) for part in parts)])


def _search_copies(chunk, query, shards):
    dictionary, encoded = assemble([chunk])
    owner = deal(dictionary, shards)
    found = Findings.merge([search(Shard(dictionary, encoded, owner == shard), query) for shard in range(shards)])
    return dictionary, found.thinned() if shards > 1 else found


class _Finder(RuleMiner):
    def finish(self, unit, dictionary, state):
        yield Note((dictionary, state.listed))


def _search_split(chunk, query):
    """By the embedded runner, in shards of the size that the limits give."""
    with limited(replace(limits(), entries_in_a_thread=0)):
        runner, unit = EmbeddedRunner(), Unit("all")
        chunks = runner.send([Message(unit.address, UnitChunk(unit, chunk))])
        return search_units(runner, chunks, {unit: UnitSize.of(chunk)}, _Finder(query, [], None, [])).collect()[0]
