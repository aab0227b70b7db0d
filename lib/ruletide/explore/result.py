"""A result folder, opened for reading and rating."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError
from ruletide.explore.choice import RowChoice
from ruletide.explore.contents import Contents
from ruletide.explore.keys import rule_key, rules_as_table
from ruletide.explore.rows import chosen_rows
from ruletide.location import Location
from ruletide.store.folder import ResultFolder
from ruletide.store.ratings import RatingStore
from ruletide.store.rule import Rule

if TYPE_CHECKING:
    import pandas as pd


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

    def table(self, name: str, **choice: Any) -> "pd.DataFrame":
        """One of the folder's tables: whole and as stored, or else the rows that the options of `rules` choose."""
        return (self.arrow_table(name, **choice) if choice else self.folder.read(name)).to_pandas()

    def rules(self, **choice: Any) -> "pd.DataFrame":
        """Rules in reading order.

        Takes the options of `show`: period, group, estimator, item, antecedent, consequent, category, min_count,
        min_support, min_confidence, min_lift, sort, reverse, limit, weights and unrated.
        """
        return self.arrow_rules(**choice).to_pandas()

    def arrow_rules(self, **choice: Any) -> pa.Table:
        """`rules`, as an Arrow table."""
        return self.arrow_table("rules", **choice)

    def arrow_table(self, name: str, **choice: Any) -> pa.Table:
        """The chosen rows of any table in reading order, as an Arrow table."""
        return chosen_rows(self.contents, self.store, name, RowChoice(**choice))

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
        if rule not in ratings and not self.lists(rule):
            raise InputError(
                f"{self.folder.location} does not list the rule {self.items.describe(rule)}. "
                "`ruletide show DIR --item ITEM` lists the rules of an item."
            )
        self.store.save(rule, None if relevant is None else bool(relevant))
        return rule

    def ratings(self) -> "pd.DataFrame":
        """The ratings that stand, oldest first: antecedent, consequent, relevant, time."""
        return self.arrow_ratings().to_pandas()

    def arrow_ratings(self) -> pa.Table:
        """`ratings`, as an Arrow table."""
        events = self.store.standing()
        return (
            rules_as_table([event.rule for event in events])
            .append_column("relevant", pa.array([event.relevant for event in events], pa.bool_()))
            .append_column("time", pa.array([event.time for event in events], pa.timestamp("s", "UTC")))
        )

    def report(self, path: str | os.PathLike[str] | None = None) -> str:
        """Write the HTML report, by default as report.html in the folder, and return where it is."""
        from ruletide.explore.page.report import write_report  # The report is built on this package.

        return write_report(self.folder, path)

    def lists(self, rule: Rule) -> bool:
        """Whether any period, group or estimator has the rule."""
        key = rule_key(rules_as_table([rule]).column)[0]
        return len(self.folder.read("rules", ["rank"], rule_key(pc.field) == key)) > 0
