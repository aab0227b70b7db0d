"""What the page shows for a choice of filters and weights."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError, unknown
from ruletide.explore import StoredResult
from ruletide.explore.contents import Selection
from ruletide.explore.feedback.weights import Weights
from ruletide.explore.grids import text
from ruletide.explore.keys import SIDES
from ruletide.explore.labels import side_labels
from ruletide.explore.rule_list import DISLIKED, LIKED, UNRATED, Relevance, RuleList
from ruletide.store.folder import ResultFolder

PAGE_ROWS, RELATED_RULES, LISTS_KEPT = 25, 8, 2
VIEWS = {"unrated": [UNRATED], "liked": [LIKED], "disliked": [DISLIKED], "all": [LIKED, UNRATED, DISLIKED]}
# The title, the column and the value of each filter.
TREND_FILTERS = {
    "rising": ("Confidence rising", "trend", "rising"),
    "falling": ("Confidence falling", "trend", "falling"),
    "stable": ("Confidence stable", "trend", "stable"),
    "irregular": ("Confidence irregular", "trend", "irregular"),
    "insufficient": ("Too little data", "trend", "insufficient"),
    "support-rising": ("Support rising", "support_trend", "rising"),
    "support-falling": ("Support falling", "support_trend", "falling"),
    "new": ("New", "status", "new"),
    "gone": ("Gone", "status", "gone"),
}


class Listing(NamedTuple):
    selection: Selection
    weights: Weights
    search: str = ""
    trend: str = ""
    view: str = "unrated"


class Desk:
    def __init__(self, result: StoredResult) -> None:
        self._open(result)

    def _open(self, result: StoredResult) -> None:
        self.result = result
        self._list = lru_cache(LISTS_KEPT)(lambda selection: RuleList(result.contents, selection))
        self._matching = lru_cache(LISTS_KEPT)(self._match)

    def notice_new_run(self) -> None:
        folder = ResultFolder(self.result.folder.location)
        if folder.manifest != self.result.folder.manifest:
            self._open(StoredResult(folder))

    def opening_selection(self) -> Selection:
        contents = self.result.contents
        return Selection(next(iter(contents.newest_first), None), (), tuple(contents.rankings[:1]))

    def page(self, query: Listing, start: int = 0) -> dict[str, Any]:
        listed, ranking = self._ranked(query)
        rows = self._visible(query, ranking)
        start = max(0, min(start, (len(rows) - 1) // PAGE_ROWS * PAGE_ROWS))
        verdicts = ranking.verdicts[self._matching(query.selection, query.search, query.trend)]
        return {
            "rules": self._describe(listed, ranking, rows[start : start + PAGE_ROWS]),
            "start": start,
            "pageRows": PAGE_ROWS,
            "total": len(rows),
            "views": {view: int(np.isin(verdicts, wanted).sum()) for view, wanted in VIEWS.items()},
        }

    def detail(self, query: Listing, row: int) -> dict[str, Any]:
        listed, ranking = self._ranked(query)
        if row >= len(listed.table):
            raise InputError("That rule is no longer listed. Reload the page.")
        rule, *related = self._describe(listed, ranking, np.append(row, listed.related(row, RELATED_RULES)))
        history = {name: series[row].tolist() for name, series in listed.histories._asdict().items()}
        contents = self.result.contents
        periods = [period + " (partial)" * (period in contents.incomplete) for period in contents.periods]
        return {"rule": rule, "related": related, "history": {"periods": periods, **history}}

    def export(self, query: Listing) -> pa.Table:
        listed, ranking = self._ranked(query)
        return listed.export(ranking, self._visible(query, ranking))

    def _ranked(self, query: Listing) -> tuple[RuleList, Relevance]:
        listed = self._list(query.selection)
        return listed, listed.rank(self.result.store.current(), query.weights)

    def _visible(self, query: Listing, ranking: Relevance) -> np.ndarray:
        if query.view not in VIEWS:
            raise unknown("view", query.view, VIEWS)
        shown = self._matching(query.selection, query.search, query.trend) & np.isin(
            ranking.verdicts, VIEWS[query.view]
        )
        return ranking.order[shown[ranking.order]]

    def _match(self, selection: Selection, search: str, trend: str) -> np.ndarray:
        """Which rules have this trend, and every word of the search somewhere in their items or labels."""
        table = self._list(selection).table
        matches = np.ones(len(table), bool)
        if trend:
            if trend not in TREND_FILTERS:
                raise unknown("trend", trend, TREND_FILTERS)
            _, column, value = TREND_FILTERS[trend]
            if column not in table.column_names:
                raise InputError("This result has no trends. Mine it with --trends.")
            matches &= pc.equal(table[column], value).fill_null(False).to_numpy()
        names = [name for side in SIDES for name in (side, f"{side}_label") if name in table.column_names]
        for word in search.split():
            matches &= np.any([_mentions(table[name].combine_chunks(), word) for name in names], axis=0)
        return matches

    def _describe(self, listed: RuleList, ranking: Relevance, rows: np.ndarray) -> list[dict[str, Any]]:
        found = listed.table.take(rows).to_pylist()
        return [
            {
                "row": int(row),
                "values": values,
                "labels": {side: side_labels(values, side) for side in SIDES},
                "group": ", ".join(text(values[column]) for column in self.result.contents.by),
                "relevance": float(ranking.relevance[row]),
                "relevant": relevant,
                "reason": reason.text,
                "example": reason.example and self.result.items.describe(reason.example),
                "sparkline": listed.histories.confidence[row].tolist(),
            }
            for row, values, relevant, reason in zip(
                rows, found, ranking.rated(rows).to_pylist(), ranking.reasons(rows), strict=True
            )
        ]


def _mentions(side: pa.ListArray, word: str) -> np.ndarray:
    found = pc.match_substring(pc.list_flatten(side), word, ignore_case=True)
    return np.bincount(pc.list_parent_indices(side).filter(found).to_numpy(), minlength=len(side)) > 0
