"""What the server keeps at hand about one run: the lists of rules last asked for, and their order by relevance."""

from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np
import pyarrow as pa

from ruletide.errors import require
from ruletide.explore import StoredResult
from ruletide.explore.contents import Selection
from ruletide.explore.feedback.weights import Weights
from ruletide.explore.page.tables import history_table
from ruletide.explore.rule_list import RuleList
from ruletide.location import Location
from ruletide.store.folder import MANIFEST, ResultFolder

LISTS_KEPT = 3


def run_in(folder: Location) -> str:
    """It changes with every run into the folder, as each ends by writing the manifest."""
    manifest = folder.filesystem.get_file_info((folder / MANIFEST).path)
    return f"{manifest.mtime_ns}-{manifest.size}"


class Desk:
    def __init__(self, folder: Location) -> None:
        self.run = run_in(folder)
        self.result = StoredResult(ResultFolder(folder))
        self.contents = self.result.contents
        self._kept = lru_cache(LISTS_KEPT)(lambda selection: RuleList(self.contents, selection))
        # A list is read once, however many ask for it. It updates its scores in place, so it ranks for one at a time.
        self._reading, self._turn = Lock(), Lock()

    def prepare(self, weights: Weights) -> None:
        """Rank the list that the page opens on."""
        if self.result.folder.has("rules"):
            self.ranking(self.contents.largest(Selection(rankings=tuple(self.contents.rankings[:1]))), weights)

    def rules(self, selection: Selection) -> pa.Table:
        return self._list(selection).table

    def histories(self, selection: Selection, rules: pa.Table) -> pa.Table:
        return history_table(self.contents, rules, self._list(selection).histories_of(rules))

    def ranking(self, selection: Selection, weights: Weights) -> pa.Table:
        """`relevance` and `verdict` of each row of `rules`, and in `order` their numbers, the most relevant first."""
        with self._turn:
            found = self._list(selection).rank(self.result.store.current(), weights)
        return pa.table({"order": found.order, "relevance": found.relevance, "verdict": found.verdicts})

    def reasons(self, selection: Selection, weights: Weights, rows: list[int]) -> list[dict[str, Any]]:
        with self._turn:
            listed = self._list(selection)
            require(all(0 <= row < len(listed.table) for row in rows), "No such rule is listed. Reload the page.")
            found = listed.rank(self.result.store.current(), weights).reasons(np.array(rows, int))
        return [{"text": text, "example": rule and self.result.items.describe(rule)} for text, rule in found]

    def ratings(self) -> pa.Table:
        return self.result.items.with_labels(self.result.arrow_ratings())

    def _list(self, selection: Selection) -> RuleList:
        with self._reading:
            return self._kept(selection)
