"""mlxtend's itemsets, from a Parquet file of baskets to a pandas DataFrame. It has no closed ones."""

from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
from mlxtend import frequent_patterns
from mlxtend.preprocessing import TransactionEncoder

from tests.benchmarks.peers.thresholds import Thresholds

ALGORITHMS = {"frequent": ("fpgrowth", "apriori"), "maximal": ("fpmax",)}


def itemsets(algorithm: str, data: Path, thresholds: Thresholds) -> pd.DataFrame:
    baskets, encoder = pq.read_table(data)["items"].to_pylist(), TransactionEncoder()
    matrix = encoder.fit(baskets).transform(baskets, sparse=True)
    # Its miners are quickest on a dense table, which is small enough once the rare items are gone.
    common = matrix.getnnz(axis=0) >= thresholds.count
    table = pd.DataFrame(matrix[:, common].toarray(), columns=pd.Index(encoder.columns_)[common])
    options = {"low_memory": True} if algorithm == "apriori" else {}
    found = getattr(frequent_patterns, algorithm)(table, thresholds.support, use_colnames=True, **options)
    return pd.DataFrame({"items": found["itemsets"], "count": (found["support"] * len(baskets)).round().astype(int)})
