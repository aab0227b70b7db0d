"""The rows of a table that a choice selects, in its order."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import unknown
from ruletide.explore.choice import RANK, RELEVANCE, RowChoice
from ruletide.explore.contents import EVERYTHING, Contents, Selection
from ruletide.explore.feedback.weights import choose_weights
from ruletide.explore.filtering import RowFilter
from ruletide.explore.histories import with_trends
from ruletide.explore.keys import joined_key
from ruletide.explore.ordering import READING_ORDER, in_reading_order, sorted_by
from ruletide.schema import TABLES, UNGROUPED
from ruletide.store.ratings import RatingStore


def chosen_rows(contents: Contents, ratings: RatingStore, table: str, choice: RowChoice) -> pa.Table:
    choice.check(contents.folder, table)
    selection = contents.select(choice.period, choice.group, choice.estimator)
    wanted = RowFilter(contents, table, choice)
    if choice.sort == RELEVANCE:
        return _by_relevance(contents, ratings, selection, wanted, choice)

    where = _where(table, selection)
    if table == "bundles":
        return _whole_bundles(contents, where, wanted, choice)
    if choice.limit is not None and choice.sort == RANK and not (wanted or choice.reverse):
        rows = _leading(contents, table, selection, choice.limit)
    else:
        rows = _read(contents, table, where, wanted)
    if choice.sort == RANK or choice.sort in rows.column_names:
        return _completed(contents, table, _ordered(contents, table, rows, choice, choice.limit))
    return _ordered(contents, table, _completed(contents, table, rows), choice, choice.limit)


def first_rows(contents: Contents, table: str, rows: pa.Table, limit: int) -> pa.Table:
    return rows.filter(_bundle_numbers(contents, rows) < limit) if table == "bundles" else rows[:limit]


def of_whole_bundles(contents: Contents, rows: pa.Table, wanted: RowFilter) -> pa.Table:
    """The rows of those bundles that have a wanted item."""
    numbers = _bundle_numbers(contents, rows)
    return rows.filter(np.isin(numbers, numbers[wanted.passes(rows)]))


def _bundle_numbers(contents: Contents, rows: pa.Table) -> np.ndarray:
    """For each row of bundles/, its bundle's place among those of `rows`."""
    keys = joined_key(rows.column, [*contents.by, "period", "bundle"]).combine_chunks()
    return keys.dictionary_encode().indices.to_numpy()


def _where(table: str, selection: Selection) -> pc.Expression:
    if table in UNGROUPED:
        return EVERYTHING
    if selection.rankings and "ranking" not in TABLES[table]:  # There `estimator` holds the ranking's label.
        return selection._replace(rankings=()).where & pc.field("estimator").isin(selection.rankings)
    return selection.where


def _leading(contents: Contents, table: str, selection: Selection, limit: int) -> pa.Table:
    """Rows among which are the first `limit` in reading order. Mostly the period that is read first has enough."""
    order = READING_ORDER.get(table, [])
    is_high = pc.field(RANK) <= limit if RANK in order else EVERYTHING
    if order[:1] == ["period"] and selection.period is None and len(contents.periods) > 1:
        first = selection._replace(period=contents.newest_first[0])
        if len(rows := contents.folder.read(table, where=_where(table, first) & is_high)) >= limit:
            return rows
    return contents.folder.read(table, where=_where(table, selection) & is_high)


def _read(contents: Contents, table: str, where: pc.Expression, wanted: RowFilter) -> pa.Table:
    """Batch by batch, so that a search holds only what it finds."""
    files = contents.folder.dataset(table)
    found = (wanted.kept(pa.table(batch)) for batch in files.to_batches(filter=where))
    return pa.concat_tables([files.schema.empty_table(), *found])


def _completed(contents: Contents, table: str, rows: pa.Table) -> pa.Table:
    """With the columns that come from other tables."""
    if table == "rules":
        return with_trends(contents.folder, rows)
    return contents.items.with_labels(rows) if table in ("history", "trends") else rows


def _ordered(contents: Contents, table: str, rows: pa.Table, choice: RowChoice, limit: int | None) -> pa.Table:
    if choice.sort == RANK and choice.reverse:
        return in_reading_order(contents, table, rows).take(np.arange(len(rows))[::-1][:limit])
    if choice.sort == RANK:
        return in_reading_order(contents, table, rows, limit)
    if choice.sort not in rows.column_names:
        orders = [RANK, *[RELEVANCE] * ("ranking" in rows.column_names and "antecedent" in rows.column_names)]
        raise unknown("column", choice.sort, dict.fromkeys([*orders, *rows.column_names]))
    return sorted_by(contents, table, rows, choice.sort, choice.reverse, limit)


def _whole_bundles(contents: Contents, where: pc.Expression, wanted: RowFilter, choice: RowChoice) -> pa.Table:
    """A search finds, and a limit counts, bundles and not their items."""
    rows = of_whole_bundles(contents, contents.folder.read("bundles", where=where), wanted)
    rows = _ordered(contents, "bundles", rows, choice, None)
    return rows if choice.limit is None else first_rows(contents, "bundles", rows, choice.limit)


def _by_relevance(
    contents: Contents, ratings: RatingStore, selection: Selection, wanted: RowFilter, choice: RowChoice
) -> pa.Table:
    from ruletide.explore.rule_list import UNRATED, RuleList  # it imports scipy

    weights = choose_weights(choice.weights)
    listed = RuleList(contents, selection)
    ranking = listed.rank(ratings.current(), weights)
    shown = wanted.passes(listed.table) & ((ranking.verdicts == UNRATED) | (not choice.unrated))
    rows = ranking.order[shown[ranking.order]]
    return listed.export(ranking, rows[:: -1 if choice.reverse else 1][: choice.limit])
