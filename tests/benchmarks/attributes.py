"""Times `mine` on a generated table of 20 columns: python -m tests.benchmarks.attributes [ROWS]"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import ruletide


def customers(rows):
    """An id, a remark, ten categories, four amounts with gaps, three scores, and a churn that two of those drive."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({"customer_id": range(rows), "remark": [f"note {row:x}" for row in range(rows)]})
    for at in range(10):
        table[f"category{at}"] = random.choice([f"value {value}" for value in range(2 + at)], rows)
    for at in range(4):
        table[f"amount{at}"] = np.where(random.random(rows) < 0.05, np.nan, random.lognormal(5, 1, rows).round(2))
    for at, highest in enumerate((5, 80, 500)):
        table[f"score{at}"] = random.integers(1, highest + 1, rows)
    return table.assign(churn=random.random(rows) < np.where((table.score0 > 3) & (table.score1 < 15), 0.6, 0.11))


def main(rows):
    table = customers(rows)
    ruletide.mine(table[:5000], target="churn").to_arrow()  # loads the kernels
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "table.csv"), index=False)
        table.to_parquet(Path(folder, "table.parquet"))
        for path in sorted(Path(folder).iterdir()):
            for options in ({"attributes": True}, {"target": "churn"}):
                started = time.process_time()
                ruletide.mine(path, **options).to_arrow()
                print(path.suffix, options, f"{time.process_time() - started:.1f} s of CPU", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
