"""ruletide's side of each benchmark. The functions run in a `Worker`, on its warm Spark session by default."""

from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

import ruletide
from ruletide.limits import Limits, limited

# Peers cannot choose λ from the data, so both sides are given this one.
PENALTY = 5
DIRECT = f"direct:{PENALTY}"
BASKETS = {"items": "items", "period_column": "period"}


@cache
def session() -> Any:
    from ruletide.runners.spark.session import local_session

    return local_session()


def stop_session() -> None:
    session().stop()


def _on(engine: str) -> str:
    if engine == "spark":
        session()
    return engine


def mine(data: Path, out: Path, engine: str = "spark", **options: Any) -> Path:
    ruletide.mine(str(data), out=str(out), engine=_on(engine), **options)
    return out


def mine_in_shards(data: Path, out: Path, **options: Any) -> Path:
    """A warm-up for a very large period: a small one that is split loads the same kernels."""
    with limited(Limits(entries_in_a_task=5_000)):
        return mine(data, out, **options)


def evaluate(data: Path, out: Path, engine: str = "spark", **options: Any) -> Path:
    ruletide.evaluate(str(data), out=str(out), engine=_on(engine), **options)
    return out


def recommend(data: Path, out: Path, result: Path, engine: str = "spark", **options: Any) -> Path:
    ruletide.recommend(
        str(result), str(data), out=str(out), engine=_on(engine), record=["id"], items="items", **options
    )
    return out


def fit_and_transform(data: Path, out: Path, **parameters: Any) -> Path:
    from ruletide.ml import FPGrowth

    baskets = session().read.parquet(str(data))
    FPGrowth(itemsCol="items", **parameters).fit(baskets).transform(baskets).write.parquet(str(out))
    return out


def search_alone(data: Path, top: int, max_antecedent: int) -> pa.Table:
    from tests.searching import top_rules

    return top_rules(_in_memory(data), DIRECT, top, max_antecedent=max_antecedent, writes_expected=False)


def itemsets(data: Path, out: Path, **options: Any) -> Path:
    ruletide.itemsets(str(data), out=str(out), engine=_on("spark"), items="items", **options)
    return out


def itemsets_in_pandas(data: Path, **options: Any) -> Any:
    return ruletide.itemsets(str(data), engine="embedded", items="items", **options).to_pandas()


def itemsets_alone(data: Path, **query: Any) -> pa.Table:
    """In as many threads as the embedded runner chooses."""
    from tests.searching import listed_itemsets

    return listed_itemsets(_in_memory(data), shards=None, top=None, **query)


@cache
def _in_memory(data: Path) -> pa.ListArray:
    """Read by the warm-up, so that the timed runs start from memory as the peer's do."""
    return pq.read_table(data)["items"].combine_chunks()


def as_arguments(**options: Any) -> list[str]:
    """Python keywords as the command's options."""
    arguments = []
    for name, values in options.items():
        for value in values if isinstance(values, list) else [values]:
            flag = "--" + name.replace("_", "-")
            arguments += [flag] if value is True else [flag, str(value)]
    return arguments
