"""The columns of every table in a result folder. The `--by` columns come first in each."""

import pyarrow as pa

FORMAT_VERSION = 1

TEXT, WHOLE, REAL, FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
ITEMS = pa.list_(pa.field("element", TEXT))

# `ranking` tells apart two uses of one estimator: it is the name, or "direct:2" and "direct:5" when both are asked for.
_RANKING = {"estimator": TEXT, "parameter": REAL, "second_parameter": REAL, "ranking": TEXT}
_RULE = {"antecedent": ITEMS, "consequent": ITEMS}
_QUALITY = {"recall": REAL, "held_out_confidence": REAL}

# Written with --label only.
RULE_LABELS = {"antecedent_label": ITEMS, "consequent_label": ITEMS}

TABLES: dict[str, dict[str, pa.DataType]] = {
    "rules": {
        "period": TEXT,
        **_RANKING,
        "rank": WHOLE,
        **_RULE,
        "score": REAL,
        "count": WHOLE,
        "antecedent_count": WHOLE,
        "consequent_count": WHOLE,
        "records": WHOLE,
    },
    "items": {"period": TEXT, "item": TEXT, "label": TEXT, "count": WHOLE},
    "periods": {
        "period": TEXT,
        "records": WHOLE,
        "items": WHOLE,
        "complete": FLAG,
        "pairs": WHOLE,
        "true_rules": WHOLE,
    },
    "metrics": {
        "period": TEXT,
        **_RANKING,
        "rank": WHOLE,
        "hits": WHOLE,
        "true_rules": WHOLE,
        "precision": REAL,
        **_QUALITY,
        "hit_rate": REAL,
    },
    "tuning": {"period": TEXT, **_RANKING, **_QUALITY},
    "curves": {"period": TEXT, "ranking": TEXT, "rank": WHOLE, **_QUALITY},
    "means": {"estimator": TEXT, "rank": WHOLE, "measure": TEXT, "periods": WHOLE, "mean": REAL, "deviation": REAL},
    "comparison": {"estimator": TEXT, "baseline": TEXT, "rank": WHOLE, "mean_difference": REAL, "p_value": REAL},
    "history": {
        **_RULE,
        "period": TEXT,
        "count": WHOLE,
        "antecedent_count": WHOLE,
        "records": WHOLE,
        "support": REAL,
        "confidence": REAL,
    },
    "trends": {**_RULE, "measure": TEXT, "trend": TEXT, "p_value": REAL, "change": REAL, "status": TEXT},
    "recommendations": {"rank": WHOLE, "item": TEXT, "score": REAL, "antecedent": ITEMS},
}
