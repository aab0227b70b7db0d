"""The top pair rules per period from fastapriori's Rust counter: `python -m ... INPUT OUT TOP PENALTY`.

One period at a time, on integer ids, with its filters and its sort switched off.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from fastapriori import find_associations

NO_FILTERS = dict.fromkeys(["min_confidence", "min_lift", "min_conviction", "min_cosine", "min_jaccard"])


def top_rules(baskets: pa.ListArray, top: int, penalty: float) -> dict:
    entries = baskets.flatten()
    names = entries.unique().sort()
    codes = pc.index_in(entries, names).to_numpy()
    item_counts = np.bincount(codes)
    rows = pd.DataFrame({"record": baskets.value_parent_indices().to_numpy(), "item": codes})
    pairs = find_associations(rows, "record", "item", sorted_by=None, **NO_FILTERS)

    source, target, count = (pairs[column].to_numpy() for column in ("item_A", "item_B", "instances"))
    score = count / (item_counts[source] + penalty)
    cut = max(0, len(score) - top)
    near = np.flatnonzero(score >= np.partition(score, cut)[cut])
    best = near[np.lexsort((target[near], source[near], -count[near].astype(np.int64), -score[near]))[:top]]
    one_each = np.arange(len(best) + 1)
    return {
        "rank": one_each[1:],
        "antecedent": pa.ListArray.from_arrays(one_each, names.take(source[best])),
        "consequent": pa.ListArray.from_arrays(one_each, names.take(target[best])),
        "score": score[best],
        "count": count[best],
        "antecedent_count": item_counts[source[best]],
        "consequent_count": item_counts[target[best]],
        "records": np.full(len(best), len(baskets)),
    }


def main(data: Path, out: Path, top: int, penalty: float) -> None:
    (out / "rules").mkdir(parents=True)
    dataset = ds.dataset(data)
    for period in dataset.to_table(["period"])["period"].unique().to_pylist():
        baskets = dataset.to_table(["items"], filter=pc.field("period") == period)["items"].combine_chunks()
        rules = pa.table(top_rules(baskets, top, penalty))
        labelled = rules.append_column("period", pa.repeat(period, rules.num_rows))
        pq.write_table(labelled, out / "rules" / f"{period}.parquet")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4]))
