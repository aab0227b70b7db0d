"""`mine` and `itemsets` without their reading and writing, for tests and benchmarks of the search alone."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from ruletide.jobs.mine_tasks import RuleMiner
from ruletide.limits import limited, limits
from ruletide.miners.itemsets.miner import ItemsetMiner
from ruletide.miners.itemsets.query import ItemsetQuery
from ruletide.miners.miner import Note
from ruletide.miners.query import Query
from ruletide.records.chunk import Chunk
from ruletide.records.lists import Lists
from ruletide.records.units import Unit, UnitChunk, UnitSize
from ruletide.runners.embedded import EmbeddedRunner
from ruletide.runners.parts import Tables
from ruletide.runners.runner import Message
from ruletide.runners.searching import search_units
from ruletide.schema import table_schema
from ruletide.scores.estimators import parse_rankings
from ruletide.scores.measures import ALWAYS_WRITTEN
from ruletide.scores.order import Cut

UNIT = Unit("all")
SCHEMA = table_schema("rules", measures=[*ALWAYS_WRITTEN, "expected"])


def top_rules(records, estimator="direct", top=10_000, top_per_antecedent=None, shards=1, is_split=False, **fields):
    query = Query(parse_rankings([estimator]), Cut(top, top_per_antecedent), **{"writes_expected": True} | fields)
    return _in_threads(RuleMiner(query, list(ALWAYS_WRITTEN), None, []), records, "rules", SCHEMA, shards, is_split)


def listed_itemsets(records, shards=1, is_split=False, **fields):
    miner = ItemsetMiner(ItemsetQuery(**fields))
    return _in_threads(miner, records, "itemsets", table_schema("itemsets"), shards, is_split)


def _in_threads(miner, records, name, schema, shards, is_split):
    """Each of `shards` threads gets a copy of the records, unless they are split as the limits in force say.

    With no `shards`, the runner plans as it does for a job.
    """
    if shards is None:
        return mined_table(EmbeddedRunner(), miner, records, name, schema)

    class Threads(EmbeddedRunner):
        cores = shards
        entries_in_a_task = 0 if is_split else limits().entries_in_a_thread

    with limited(replace(limits(), pairs_worth_a_task=1)):
        return mined_table(Threads(), miner, records, name, schema)


def mined_table(runner, miner, records, name, schema):
    chunk, tables = packed(records), Tables({name: schema}, {})
    chunks = runner.send([Message(UNIT.address, UnitChunk(UNIT, chunk))])
    parts = search_units(runner, chunks, {UNIT: UnitSize.of(chunk)}, miner)
    built = parts.map(lambda own: (Note(tables.build(part)) for _, part, _ in own if part.rows.table == name))
    return pa.concat_tables([schema.empty_table(), *built.collect().of(pa.Table)])


def packed(records):
    items = records.flatten().cast(pa.string()).dictionary_encode()
    rows = Lists.of(records.value_lengths().to_numpy(), items.indices.to_numpy())
    return Chunk.pack(rows, np.arange(rows.size), items.dictionary, None, None)
