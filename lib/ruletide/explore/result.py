"""A result folder, opened for reading and rating."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError, unknown
from ruletide.explore.contents import Contents
from ruletide.explore.feedback.weights import choose_weights
from ruletide.explore.histories import with_trends
from ruletide.explore.keys import holds_item, rule_key, rules_as_table
from ruletide.location import Location
from ruletide.store.folder import ResultFolder
from ruletide.store.ratings import RatingStore
from ruletide.store.rule import Rule

if TYPE_CHECKING:
    import pandas as pd

SORTS = ("rank", "relevance")


def open_result(path: str | os.PathLike[str]) -> "StoredResult":
    """Open the folder that was given to `--out` or to `write`. This starts no Spark."""
    return StoredResult(ResultFolder(Location.of(path)))


class StoredResult:
    def __init__(self, folder: ResultFolder) -> None:
        self.folder = folder
        self.contents = Contents(folder)
        self.items = self.contents.items
        self.store = RatingStore(folder.location)

    def __repr__(self) -> str:
        return f"<ruletide result at {self.folder.location}: {', '.join(self.folder.manifest['tables'])}>"

    def table(self, name: str) -> "pd.DataFrame":
        """One of the folder's tables, whole."""
        return self.folder.read(name).to_pandas()

    def rules(self, **choice: Any) -> "pd.DataFrame":
        """Rules in reading order. Takes period, group, estimator, item, sort, limit, weights and unrated."""
        return self.arrow_rules(**choice).to_pandas()

    def arrow_rules(
        self,
        *,
        period: object = None,
        group: object = None,
        estimator: str | None = None,
        item: str | None = None,
        sort: str = "rank",
        limit: int | None = None,
        weights: Mapping[str, float | str] | None = None,
        unrated: bool = False,
    ) -> pa.Table:
        """`rules`, as an Arrow table."""
        if sort not in SORTS:
            raise unknown("sort order", sort, SORTS)
        if limit is not None and limit < 0:
            raise InputError(f"The limit must be 0 or more, not {limit}. Leave it out to get every rule.")
        selection = self.contents.select(period, group, estimator)
        item = None if item is None else self.items.find(str(item))

        if sort == "rank":
            if weights or unrated:
                raise InputError("--weight and --unrated apply to the order by relevance. Add --sort relevance.")
            where = selection.where
            if item is not None:
                where &= holds_item(pc.field, item)
            elif limit is not None:
                where &= pc.field("rank") <= limit
            return with_trends(self.folder, self.contents.read_rules(where)[:limit])

        from ruletide.explore.rule_list import UNRATED, RuleList  # it imports scipy

        chosen_weights = choose_weights(weights)
        listed = RuleList(self.contents, selection)
        ranking = listed.rank(self.store.current(), chosen_weights)
        rows = ranking.order
        if item is not None:
            rows = rows[holds_item(listed.table.column, item).to_numpy()[rows]]
        if unrated:
            rows = rows[ranking.verdicts[rows] == UNRATED]
        return listed.export(ranking, rows[:limit])

    def rate(
        self, antecedent: str | Iterable[str], consequent: str | Iterable[str], relevant: bool | None = True
    ) -> Rule:
        """Save a rating at once; None clears it. Items go by their names or their labels."""
        if relevant not in (True, False, None):
            raise InputError(f"relevant must be True, False, or None to clear the rating, not {relevant!r}.")
        rule = Rule.of(antecedent, consequent)
        # A rating outlives its rule's listing, and must stay within reach.
        ratings = self.store.current()
        if rule not in ratings:
            rule = Rule.of(*(map(self.items.find, side) for side in rule))
        if rule not in ratings and not self._lists(rule):
            raise InputError(
                f"{self.folder.location} does not list the rule {self.items.describe(rule)}. "
                "`ruletide show DIR --item ITEM` lists the rules of an item."
            )
        self.store.save(rule, None if relevant is None else bool(relevant))
        return rule

    def ratings(self) -> "pd.DataFrame":
        """The ratings that stand, oldest first: antecedent, consequent, relevant, time."""
        events = self.store.standing()
        return (
            rules_as_table([event.rule for event in events])
            .append_column("relevant", pa.array([event.relevant for event in events], pa.bool_()))
            .append_column("time", pa.array([event.time for event in events], pa.timestamp("s", "UTC")))
            .to_pandas()
        )

    def report(self, path: str | os.PathLike[str] | None = None) -> str:
        """Write the HTML report, by default as report.html in the folder, and return where it is."""
        from ruletide.explore.report import write_report  # The report is built on this package.

        return write_report(self.folder, path)

    def _lists(self, rule: Rule) -> bool:
        key = rule_key(rules_as_table([rule]).column)[0]
        return len(self.folder.read("rules", ["rank"], rule_key(pc.field) == key)) > 0
