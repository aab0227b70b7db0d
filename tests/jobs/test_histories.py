import numpy as np
import pandas as pd
import pytest

import ruletide
from tests.mining import arrows, baskets, random_records, table

pytestmark = pytest.mark.usefixtures("spark")


def test_a_listed_rule_has_its_exact_counts_in_every_period_of_its_group(tmp_path):
    random = np.random.default_rng(4)
    rows = pd.DataFrame({"p": random.integers(0, 4, 400), "store": random.choice(["x", "y"], 400)})
    rows["items"] = random_records(random, 400, 25)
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


def test_new_and_gone_are_judged_in_the_latest_complete_period(tmp_path):
    months = {"2024-01": "ab, cd", "2024-02": "ab, ef", "2024-03": "gh"}
    days = {"2024-01": ("01", "31"), "2024-02": ("01", "29"), "2024-03": ("01", "02")}
    rows = [
        (f"{month}-{day}", items) for month, text in months.items() for day in days[month] for items in baskets(text)
    ]
    ruletide.mine(
        pd.DataFrame(rows, columns=["day", "items"]),
        items="items",
        time="day",
        period="month",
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
