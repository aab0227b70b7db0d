"""A feed's rows through --where: inside its tasks, or by way of the JVM where only Spark can judge the condition."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection

import pyarrow as pa
from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema

from ruletide.read.filtering import Filter, operand_name
from ruletide.read.request import FILE
from ruletide.read.source import Batches, Source
from ruletide.read.types import conform
from ruletide.runners.spark.feeds import Feed


def filtered(feed: Feed, source: Source) -> Feed:
    source, decode = source.for_tasks(), feed.decode
    if source.filter and not source.filter.step:
        return _judged_by_spark(feed, source, source.filter)
    return Feed(feed.frame, lambda batches, skipped: source.filtered(decode(batches, skipped), skipped))


def _judged_by_spark(feed: Feed, source: Source, condition: Filter) -> Feed:
    types, read = source.columns.requested | {FILE: pa.int32()}, feed.decode
    own = {f"c{at}": kind for at, kind in enumerate(types.values())} | {"doubts": pa.string()}
    values, _ = condition.prepare(pa.RecordBatch.from_pylist([], pa.schema(source.columns.types)))
    operands = {operand_name(at): column.type for at, column in enumerate(values)}
    # Rows have no side channel, so a task's counts of skipped rows travel in a last row of their own.
    schema = pa.schema(own | operands | {"skipped": pa.string()})

    def with_operands(batches: Batches) -> Batches:
        skipped: Counter[str] = Counter()
        for batch in read(batches, skipped):
            values, doubts = condition.prepare(batch)
            columns = [*(batch[name] for name in types), doubts, *values, pa.nulls(len(batch), pa.string())]
            yield pa.record_batch(columns, schema=schema)
        yield pa.RecordBatch.from_pylist([{"skipped": json.dumps(skipped)}], schema)

    def decode(batches: Batches, skipped: Counter[str]) -> Batches:
        for batch in batches:
            for counts in batch["skipped"].drop_null().to_pylist():
                skipped.update(json.loads(counts))
            rows = batch.filter(batch["skipped"].is_null())
            columns = [conform(rows.column(at), kind, None) for at, kind in enumerate(types.values())]
            yield source.kept(pa.record_batch(columns, list(types)), rows["verdict"], rows["doubts"], skipped)

    rows = feed.frame.mapInArrow(with_operands, from_arrow_schema(schema, prefer_timestamp_ntz=True))
    checked(lambda: rows.where(condition.sql), str(source.request.where), source.columns.available)
    judged = rows.selectExpr(*own, "skipped", f"if(skipped IS NULL, {condition.sql}, NULL) AS verdict")
    return Feed(judged.where("verdict OR skipped IS NOT NULL OR (verdict IS NULL AND doubts IS NOT NULL)"), decode)


def checked(apply: Callable[[], DataFrame], where: str, titles: Collection[str]) -> DataFrame:
    """What `apply` gives, unless Spark finds fault with the condition in it."""
    from ruletide.read.where import bad_condition

    try:
        frame = apply()
        frame.selectExpr("1").schema  # noqa: B018  Spark Connect checks a plan only when asked for a new schema.
        return frame
    except (AnalysisException, ParseException) as error:
        raise bad_condition(where, cause_of(error), titles) from None


def cause_of(error: Exception) -> str:
    return re.split(r" Did you mean| SQLSTATE|; line \d|\n", str(error).strip())[0]
