import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ruletide
from tests.benchmarks.contrasts import dealt, found, plant
from tests.mining import arrows, baskets, random_records, table


def rows_of(sides, column="p"):
    return pd.DataFrame(
        [(side, items) for side, text in sides.items() for items in baskets(text)], columns=[column, "items"]
    )


def contrasts_of(rows, **options):
    return ruletide.discover(rows, items="items", **options).to_pandas("contrasts")


@pytest.fixture(scope="module")
def shop():
    return random_records(np.random.default_rng(0), 8000, 400, 6)


def test_each_row_has_the_counts_of_its_two_sides(tmp_path, lower_limits):
    lower_limits(pairs_worth_a_task=1, entries_in_a_task=400, entries_in_a_thread=400)
    random = np.random.default_rng(1)
    rows = pd.DataFrame({"p": random.choice(["w9", "w10"], 1500), "store": random.choice([1, 2, 3], 1500)})
    rows["items"] = [
        [*items, *["i9"] * ("i1" in items and (p, store) == ("w10", 2))]
        for p, store, items in zip(rows.p, rows.store, random_records(random, 1500, 12), strict=True)
    ]
    ruletide.discover(rows, items="items", period_column="p", by="store", out=tmp_path)
    contrasts = table(tmp_path, "contrasts")
    first = contrasts[(contrasts["rank"] == 1) & (contrasts.store == 2)]
    assert sorted(zip(first.period, first.against, first.other_period, arrows(first), strict=True)) == [
        ("w10", "other groups", "w10", "i1>i9"),
        ("w10", "previous period", "w9", "i1>i9"),
    ]
    for row in contrasts.itertuples():
        own = (rows.p == row.period) & (rows.store == row.store)
        other = (rows.p == row.other_period) & ((rows.store == row.store) == (row.against == "previous period"))
        holding = [[items for items in rows[side]["items"] if row.antecedent[0] in items] for side in (own, other)]
        cells = [[sum((row.consequent[0] in items) == has for items in side) for has in (1, 0)] for side in holding]
        assert [row.count, row.other_count] == [cell[0] for cell in cells]
        assert [row.antecedent_count, row.other_antecedent_count] == list(map(len, holding))
        assert row.change == pytest.approx(cells[0][0] / len(holding[0]) - cells[1][0] / len(holding[1]))
        tails = [stats.fisher_exact(cells, alternative=side).pvalue for side in ("less", "greater")]
        assert row.p_value == pytest.approx(2 * min(tails), abs=0, rel=1e-6)


@pytest.mark.parametrize(("layout", "option"), [("periods", "period_column"), ("groups", "by")])
def test_planted_changes_are_found_and_nothing_else_is(shop, layout, option):
    random = np.random.default_rng(2)
    assert contrasts_of(dealt(shop, 4, random), **{option: "side"}).empty
    planted = plant(rows := dealt(shop, 2, random), 10, random)
    contrasts = contrasts_of(rows, **{option: "side"})
    assert min(found(contrasts, planted, layout)) >= 0.9 * len(planted) > 5
    own = contrasts[contrasts.explained_by.isna()]
    assert {frozenset([*row.antecedent, *row.consequent]) for row in own.itertuples()} <= set(map(frozenset, planted))


@pytest.mark.parametrize(
    ("after", "why"),
    [
        ("xy x20, x x180, y x380, o x1420", None),
        ("x x200, o x1800", "not on sale"),
        ("xy x40, x x160, y x100, o x1700", "consequent's sales"),
    ],
)
def test_a_change_is_set_apart_if_the_consequent_alone_explains_it(after, why):
    contrasts = contrasts_of(rows_of({1: "xy x120, x x80, y x300, o x1500", 2: after}), period_column="p")
    assert contrasts.explained_by.fillna("").tolist()[arrows(contrasts).index("x>y")] == (why or "")


def test_a_change_is_set_apart_if_the_antecedent_moved_to_long_records():
    sides = {1: "x x200, abcdefghy x300, o x900", 2: "xabcdefghy x150, x x50, abcdefghy x300, o x900"}
    contrasts = contrasts_of(rows_of(sides), period_column="p")
    assert contrasts.explained_by[arrows(contrasts).index("x>y")] == "record length"


def test_the_pairs_own_changes_lead_with_their_labels():
    sides = {
        1: "ab x40, a x40, b x40, cd x200, c x200, d x200, ef x900, e x9",
        2: "a x80, b x80, c x400, d x400, e x900",
    }
    rows = rows_of(sides).explode("items").reset_index().assign(name=lambda rows: rows["items"].str.upper())
    result = ruletide.discover(rows, record="index", item="items", label="name", period_column="p")
    contrasts = result.to_pandas("contrasts")
    assert list(contrasts["rank"]) == [1, 2, 3, 4, 5]
    assert [set(rule) - {">"} for rule in arrows(contrasts)] == list(map(set, ["cd", "cd", "ab", "ab", "ef"]))
    assert [label for (label,) in contrasts.antecedent_label] == [item.upper() for (item,) in contrasts.antecedent]


def test_across_keeps_only_pairs_of_two_categories():
    rows = rows_of({1: "ab x50, cd x50", 2: "a x50, b x50, c x50, d x50"}).explode("items").reset_index()
    rows["aisle"] = rows["items"].map({"a": "fruit", "b": "fruit", "c": "fruit", "d": "dairy"})
    result = ruletide.discover(rows, record="index", item="items", across="aisle", period_column="p")
    assert sorted(arrows(result.to_pandas("contrasts"))) == ["c>d", "d>c"]


def test_a_partial_period_takes_no_part():
    rows = pd.concat([rows_of({"2024-01-01": "ab x50, a", "2024-01-31": "c", "2024-02-01": "a x50, b x50"})] * 2)
    result = ruletide.discover(rows, items="items", time="p", period="month")
    assert result.to_pandas("contrasts").empty
    assert any("no contrasts" in note for note in result.summary.notes)


def test_a_group_with_no_rules_counts_among_the_others():
    contrasts = contrasts_of(rows_of({"north": "ab x50, c x50", "south": "a x50, b x50"}, "store"), by="store")
    rules = zip(contrasts.store, arrows(contrasts), contrasts.change, strict=True)
    assert set(rules) == {("north", "a>b", 1), ("north", "b>a", 1), ("south", "a>b", -1), ("south", "b>a", -1)}


@pytest.mark.parametrize("text", ["a", "a, b"])
def test_records_of_one_item_give_empty_tables(text):
    result = ruletide.discover(rows_of({1: text, 2: text}), items="items", period_column="p")
    assert result.to_pandas("contrasts").empty
    assert result.to_pandas("history").empty


def test_without_periods_or_groups_there_is_no_table(tmp_path):
    ruletide.discover(rows_of({1: "ab"}), items="items", out=tmp_path)
    assert not (tmp_path / "contrasts").exists()


def test_many_units_are_followed_by_fewer_rules(shop, lower_limits):
    lower_limits(history_rows_in_a_discovery=600, contrasted_pairs_in_all_units=1200)
    result = ruletide.discover(dealt(shop[:1000], 4, np.random.default_rng(0)), items="items", period_column="side")
    history, rules = result.to_pandas("history"), result.to_pandas("rules")
    assert len(history) == 600
    assert set(arrows(rules[(rules.period == "3") & (rules["rank"] <= 100)])) <= set(arrows(history))
    assert any("only the strongest 150 of" in note and "contrasts test only" in note for note in result.summary.notes)
