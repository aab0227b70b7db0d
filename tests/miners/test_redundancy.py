"""A search looks up the parts of an antecedent among the rules that it has met, so it must meet them first."""

import numpy as np
import pyarrow as pa

from ruletide.miners.longer.search import LongerSearch
from tests.searching import top_rules


def test_parts_among_equally_common_items_are_met_first(monkeypatch):
    patterns = [np.flatnonzero(row) for row in np.random.default_rng(0).random((4, 13)) < 0.5]
    records = pa.array([[f"i{item}" for item in (pattern + turn) % 13] for pattern in patterns for turn in range(13)])
    options = {"top": 1000, "max_antecedent": 3, "writes_expected": False}
    with_parts_counted = top_rules(records, "direct:1", shards=2, **options)
    monkeypatch.setattr(LongerSearch, "_batch_size", lambda _: 20)
    assert top_rules(records, "direct:1", **options) == with_parts_counted
