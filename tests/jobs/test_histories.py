import numpy as np
import pandas as pd
import pytest

import ruletide
from tests.mining import arrows, baskets, random_records, table


@pytest.mark.parametrize("is_dealt", [False, True])
def test_a_listed_rule_has_its_exact_counts_in_every_period_of_its_group(tmp_path, lower_limits, is_dealt):
    if is_dealt:
        lower_limits(pairs_worth_a_task=1, entries_in_a_task=400, rows_in_a_part=7)
    random = np.random.default_rng(4)
    rows = pd.DataFrame({"p": random.integers(0, 4, 400), "store": random.choice(["x", "y"], 400)})
    rows["items"] = random_records(random, 400, 25)
    rows.loc[len(rows)] = 0, "with no rules", ["i0"]
    ruletide.mine(
        rows, items="items", period_column="p", by="store", top=15, max_antecedent=2, trends=True, out=tmp_path
    )
    rules, history = table(tmp_path, "rules"), table(tmp_path, "history")
    assert len(history) == 4 * len(rules.drop_duplicates(["store", "antecedent", "consequent"]))
    for row in history.itertuples():
        records = rows[(rows.p == int(row.period)) & (rows.store == row.store)]["items"].map(set)
        holding = [record for record in records if record.issuperset(row.antecedent)]
        count = sum(record.issuperset(row.consequent) for record in holding)
        assert (row.count, row.antecedent_count, row.records) == (count, len(holding), len(records))
        assert np.isnan(row.confidence) == (not holding)


def test_new_and_gone_are_judged_in_the_latest_complete_period(tmp_path, engine):
    months = {"2024-01": "ab x9, cd x12, ij", "2024-02": "ab x9, ef x12, c x9", "2024-03": "gh x30"}
    days = {"2024-01": ("01", "31"), "2024-02": ("01", "29"), "2024-03": ("01", "02")}
    rows = [
        (f"{month}-{day}", items) for month, text in months.items() for day in days[month] for items in baskets(text)
    ]
    ruletide.mine(
        pd.DataFrame(rows, columns=["day", "items"]),
        items="items",
        time="day",
        period="month",
        engine=engine,
        trends=True,
        out=tmp_path,
    )
    trends = table(tmp_path, "trends").dropna(subset="status")
    assert dict(zip(arrows(trends), trends.status, strict=True)) == {
        "c>d": "gone",
        "d>c": "gone",
        "e>f": "new",
        "f>e": "new",
    }


def test_too_long_a_history_is_refused(lower_limits, tmp_path):
    lower_limits(history_rows_in_a_group=3)
    rows = pd.DataFrame({"p": [1, 2], "items": baskets("ab x2")})
    with pytest.raises(ruletide.InputError, match="4 rows of history"):
        ruletide.mine(rows, items="items", period_column="p", trends=True, out=tmp_path)


def mined_by_period(sides, out, **options):
    rows = pd.DataFrame(
        [(side, items) for side, text in sides.items() for items in baskets(text)], columns=["p", "items"]
    )
    return ruletide.mine(rows, items="items", period_column="p", trends=True, out=out, **options)


def test_a_rule_that_only_slips_out_of_the_top_is_not_gone(tmp_path):
    mined_by_period({1: "ab x70, a x63, b x63", 2: "ab x135, a x99, b x99, cd x80, c x20, d x20"}, tmp_path, top=2)
    trends = table(tmp_path, "trends").fillna({"status": ""})
    assert dict(zip(arrows(trends), trends.status, strict=True)) == {"a>b": "", "b>a": "", "c>d": "new", "d>c": "new"}


def test_new_and_gone_are_shown_only_in_their_own_period(tmp_path):
    mined_by_period({1: "ab x40, cd x40", 2: "ab x40, c x40", 3: "cd x40, a x40"}, tmp_path)
    rules = ruletide.open(tmp_path).rules().dropna(subset="status")
    assert set(zip(rules.period, arrows(rules), rules.status, strict=True)) == {
        ("2", "a>b", "gone"),
        ("2", "b>a", "gone"),
        ("3", "c>d", "new"),
        ("3", "d>c", "new"),
    }


def test_a_stray_period_does_not_count_toward_a_trend(tmp_path):
    sides = dict.fromkeys(range(4), "ab x100, a x100") | {4: "ab x5, a x5"}
    summary = mined_by_period(sides, tmp_path).summary
    assert list(table(tmp_path, "periods").complete) == [True] * 4 + [False]
    assert set(table(tmp_path, "trends").trend) == {"insufficient"}
    assert len(table(tmp_path, "history")) == 2 * 5
    assert any("complete ones, not 4" in note and "ruletide discover" in note for note in summary.notes)
