"""Every rule above two thresholds, from Parquet to Parquet: `python -m ... PEER INPUT OUT SUPPORT CONFIDENCE`.

Each peer imports only what it needs, and is spared the items that are too rare for any rule.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

# mlxtend's apriori is the quicker of its two on so few items. On many, it runs out of memory.
FEW_ITEMS = 64


def with_mlxtend(baskets: pa.ListArray, support: float, confidence: float) -> pa.Table:
    import pandas as pd
    from mlxtend.frequent_patterns import apriori, association_rules, fpgrowth

    items = baskets.flatten().dictionary_encode()
    holds = np.zeros((len(baskets), len(items.dictionary)), bool)
    holds[baskets.value_parent_indices().to_numpy(), items.indices.to_numpy()] = True
    miner = apriori if len(items.dictionary) <= FEW_ITEMS else fpgrowth
    itemsets = miner(pd.DataFrame(holds, columns=items.dictionary.to_pylist()), support, use_colnames=True)
    metrics = ["support", "antecedent support", "confidence", "lift"]
    rules = association_rules(itemsets, len(baskets), min_threshold=confidence, return_metrics=metrics)
    counts = ((rules[share] * len(baskets)).round().astype(int) for share in metrics[:2])
    return _table(rules["antecedents"], rules["consequents"], *counts)


def with_efficient_apriori(baskets: pa.ListArray, support: float, confidence: float) -> pa.Table:
    from efficient_apriori import apriori

    _, rules = apriori(baskets.to_pylist(), support, confidence, max_length=sys.maxsize)
    return _table(*([getattr(rule, name) for rule in rules] for name in ("lhs", "rhs", "count_full", "count_lhs")))


PEERS = {"mlxtend": with_mlxtend, "Efficient-Apriori": with_efficient_apriori}


def _table(antecedents: Iterable, consequents: Iterable, count: Iterable, antecedent_count: Iterable) -> pa.Table:
    sides = {"antecedent": list(map(sorted, antecedents)), "consequent": list(map(sorted, consequents))}
    return pa.table(sides | {"count": count, "antecedent_count": antecedent_count})


def _without_rare_items(baskets: pa.ListArray, support: float) -> pa.ListArray:
    names, counts = baskets.flatten().value_counts().flatten()
    frequent = names.filter(pc.greater_equal(counts, support * len(baskets)))
    kept = pc.is_in(baskets.flatten(), frequent).to_numpy(zero_copy_only=False)
    offsets = np.append(0, kept.cumsum())[baskets.offsets.to_numpy()]
    return pa.ListArray.from_arrays(offsets.astype(np.int32), baskets.flatten().filter(kept))


def main(peer: str, data: Path, out: Path, support: float, confidence: float) -> None:
    baskets = pq.read_table(data, columns=["items"])["items"].combine_chunks()
    # A little lower, so that no rounding drops a rule that lies exactly on the threshold.
    rules = PEERS[peer](_without_rare_items(baskets, support), support, confidence - 1e-12)
    (out / "rules").mkdir(parents=True)
    pq.write_table(rules, out / "rules" / "all.parquet")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), float(sys.argv[4]), float(sys.argv[5]))
