"""A generated shop with planted findings, discovered through the command."""

import numpy as np
import pandas as pd

LABELS = {"007": "Green tea", "-5": "Tea pot", "@home": "Tea cosy", "1e5": "Wine", "=cheese()": "<r>Cheese</r>"}
BUNDLE, LINK = ["007", "-5", "@home"], ["1e5", "=cheese()"]
AISLES = {"007": "Drinks", "1e5": "Drinks", "-5": "Home", "@home": "Home"}
OPTIONS = {"record": "invoice", "item": "product", "label": "name", "period_column": "month", "by": "shop"}


def sales(seed=0):
    """Wine brings cheese in the north in February only, and the south is the smaller shop."""
    random, rows = np.random.default_rng(seed), []
    for month in ("2024-01", "2024-02"):
        for shop, records in (("north", 900), ("south", 500)):
            for record in range(records):
                items = {f"p{item}" for item in random.choice(40, 3)}
                items |= set(BUNDLE) if random.random() < 0.08 else set()
                if (month, shop) == ("2024-02", "north"):
                    items |= set(LINK) if random.random() < 0.1 else set()
                else:
                    items |= {item for item in LINK if random.random() < 0.1}
                rows += [(f"{shop[0]}{month[-1]}-{record}", month, shop, item) for item in sorted(items)]
    frame = pd.DataFrame(rows, columns=["invoice", "month", "shop", "product"])
    return frame.assign(price=2.5).assign(
        name=frame["product"].map(lambda item: LABELS.get(item, f"Product {item[1:]}"))
    )
