"""Rules' time series and trends, read for just the rules in hand."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.explore.contents import EVERYTHING, Contents
from ruletide.explore.keys import as_text, rule_key
from ruletide.schema import SIDES
from ruletide.store.folder import ResultFolder


class Histories(NamedTuple):
    """A row a rule and a column a period, with NaN for a gap. Without --trends there are no columns."""

    confidence: np.ndarray
    support: np.ndarray
    together: np.ndarray
    antecedent_count: np.ndarray

    def take(self, rows: np.ndarray) -> "Histories":
        return Histories(*(series[rows] for series in self))


def read_histories(contents: Contents, rules: pa.Table, where: pc.Expression = EVERYTHING) -> Histories:
    """Where `rules` lacks the group columns, each rule gets its history in one of the groups that `where` leaves."""
    return Histories.take(*read_distinct_histories(contents, rules, where))


def read_distinct_histories(
    contents: Contents, rules: pa.Table, where: pc.Expression = EVERYTHING
) -> tuple[Histories, np.ndarray]:
    """The stored histories, and each rule's row among them. Of millions of rules few have one: the rest share row 0."""
    measures = ["confidence", "support", "count", "antecedent_count"]
    periods = contents.periods if contents.folder.has("history") else []
    if not periods or not len(rules):
        return Histories(*(np.empty((1, len(periods))) for _ in measures)), np.zeros(len(rules), int)

    by = [column for column in contents.by if column in rules.column_names]
    found, owner, spread = _rows_of(rules, by, contents.folder, "history", ["period", *measures], where)
    if by != contents.by:
        keys = rule_key(found.column, contents.by)
        one_group = pc.is_in(keys, keys.take(np.unique(owner, return_index=True)[1]).combine_chunks())
        found, owner = found.filter(one_group), owner[one_group.to_numpy()]
    period = pc.index_in(as_text(found["period"]), pa.array(periods)).to_numpy()
    is_followed = np.bincount(owner, minlength=len(rules)) > 0
    row = is_followed.cumsum() * is_followed

    def matrix(measure: str) -> np.ndarray:
        values = np.full((row.max() + 1, len(periods)), np.nan)
        values[row[owner], period] = found[measure].to_numpy()
        return values

    return Histories(*map(matrix, measures)), row[spread]


def read_item_counts(contents: Contents, items: pa.Array, group: pc.Expression) -> np.ndarray:
    """A row an item and a column a period: how many of the group's records hold it."""
    wanted = items.dictionary_encode()
    found = contents.folder.read("items", ["item", "period", "count"], group & pc.field("item").isin(wanted.dictionary))
    row, period = (
        pc.index_in(found["item"], wanted.dictionary),
        pc.index_in(as_text(found["period"]), pa.array(contents.periods)),
    )
    counts = np.zeros((len(wanted.dictionary), len(contents.periods)), np.int64)
    counts[row.to_numpy(), period.to_numpy()] = found["count"].fill_null(0).to_numpy()
    return counts[wanted.indices.to_numpy()]


def listings(contents: Contents, rules: pa.Table, where: pc.Expression) -> dict[str, np.ndarray]:
    """For each estimator, whether it lists each of these followed `rules` in any period of the rule's group."""
    if len(contents.rankings) == 1:
        return {contents.rankings[0]: np.ones(len(rules), bool)}
    found, owner, spread = _rows_of(rules, contents.by, contents.folder, "rules", ["ranking"], where)
    return {name: np.isin(spread, owner[pc.equal(found["ranking"], name).to_numpy()]) for name in contents.rankings}


def with_trends(folder: ResultFolder, rules: pa.Table) -> pa.Table:
    """Adds the trend in confidence and in support, and whether the rule is new or gone, where these were mined."""
    if not folder.has("trends"):
        return rules
    found, owner, spread = _rows_of(rules, folder.by, folder, "trends", ["measure", "trend", "status"], EVERYTHING)

    def column(name: str, measure: str) -> pa.ChunkedArray:
        rows = np.flatnonzero(pc.equal(found["measure"], measure).to_numpy())
        source = np.full(len(rules), -1)
        source[owner[rows]] = rows
        return found[name].take(pa.array(source[spread], mask=source[spread] < 0))

    return (
        rules.append_column("trend", column("trend", "confidence"))
        .append_column("support_trend", column("trend", "support"))
        .append_column("status", _in_own_period(folder, column("status", "confidence"), rules["period"]))
    )


def _in_own_period(folder: ResultFolder, status: pa.ChunkedArray, period: pa.ChunkedArray) -> pa.ChunkedArray:
    """A rule is new in the latest complete period, and gone in the one before, which is the last to list it."""
    complete = folder.read("periods", ["period"], pc.field("complete"))["period"].drop_null().unique().to_pylist()
    own = pa.array([None, None, *complete][-2:], pa.string()).take(pc.index_in(status, pa.array(["gone", "new"])))
    return pc.if_else(pc.equal(period, own), status, None)


def _rows_of(
    rules: pa.Table, by: Sequence[str], folder: ResultFolder, table: str, columns: list[str], where: pc.Expression
) -> tuple[pa.Table, np.ndarray, np.ndarray]:
    """The rows of `table` about `rules`; the distinct rule each is about; and the distinct rule each of `rules` is."""
    keys = pc.dictionary_encode(rule_key(rules.column, by).combine_chunks())
    near = folder.read_few(table, [*folder.by, *SIDES, *columns], where, _starting_as(rules))
    owner = pc.index_in(rule_key(near.column, by), keys.dictionary)
    return near.filter(owner.is_valid()), owner.drop_null().to_numpy(), keys.indices.to_numpy()


def _starting_as(rules: pa.Table) -> Callable[[pa.RecordBatch], np.ndarray]:
    """A cheap first test: whether each side of a row starts with an item that one of `rules` starts with."""
    firsts = {side: pc.list_element(rules[side], 0).unique() for side in SIDES}

    def starts_alike(lists: pa.ListArray, side: str) -> np.ndarray:
        items = lists.values.dictionary_encode()
        wanted = pc.is_in(items.dictionary, firsts[side]).to_numpy(zero_copy_only=False)
        return wanted.take(items.indices.to_numpy().take(lists.offsets.to_numpy()[:-1]))

    return lambda batch: np.logical_and(*(starts_alike(batch[side], side) for side in SIDES))
