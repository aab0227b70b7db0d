"""Pair rules of a period that is split over tasks, some of whose items are in too many records for one."""

import numpy as np
import pytest

from tests.mining import assert_same_tables, mined, random_records
from tests.oracles import brute_force


@pytest.mark.parametrize("sides", [{}, {"antecedents": ["i0", "i9", "i20"], "consequents": ["i0", "i1", "i2", "i15"]}])
def test_shared_equals_brute_force_and_the_unsplit_answer(tmp_path, monkeypatch, lower_limits, sides):
    records = random_records(np.random.default_rng(2), 9, 25) * 30  # more kinds would swamp the exact fractions
    options = {"estimator": ["shared:2", "shared", "direct"], "top_per_antecedent": 30}
    for side, items in sides.items():
        options[side] = tmp_path / f"{side}.txt"
        options[side].write_text("\n".join(items))
    mined(records, tmp_path / "whole", **options)
    lower_limits(entries_in_a_task=400, entries_in_a_thread=400)
    monkeypatch.setattr("ruletide.runners.splitting.ENTRIES_SENT_AT_ONCE", 50)
    rules = mined(records, tmp_path / "split", **options).query("ranking == 'shared:2'")

    assert_same_tables(tmp_path / "whole", tmp_path / "split")
    wanted = {rule[:2]: rule.score for rule in brute_force.rules(records, "shared", (2,), top=None, **sides)}
    assert rules.set_index(["antecedent", "consequent"]).score.to_dict() == pytest.approx(wanted, abs=1e-7)
