"""A selection of rules, each once, in order of relevance."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.explore.contents import Contents, Selection
from ruletide.explore.feedback.ranker import Ranker, descending
from ruletide.explore.feedback.reasons import Reason
from ruletide.explore.feedback.vectors import RuleSpace, Vectors
from ruletide.explore.feedback.weights import Weights
from ruletide.explore.histories import Histories, read_distinct_histories, read_histories, with_trends
from ruletide.explore.keys import each_once, rule_key, rule_of, rules_as_table
from ruletide.explore.ordering import in_reading_order
from ruletide.store.rule import Rule

LIKED, UNRATED, DISLIKED = 1, 0, -1
RATED_REASONS = {LIKED: Reason("you rated this rule relevant"), DISLIKED: Reason("you rated this rule not relevant")}


class Relevance(NamedTuple):
    order: np.ndarray  # Row numbers, the most relevant first.
    relevance: np.ndarray
    verdicts: np.ndarray
    ranker: Ranker

    def reasons(self, rows: np.ndarray) -> list[Reason]:
        """Ask before the list is ranked again."""
        found = self.ranker.reasons(rows)
        return [RATED_REASONS.get(verdict, reason) for verdict, reason in zip(self.verdicts[rows], found, strict=True)]

    def rated(self, rows: np.ndarray) -> pa.BooleanArray:
        return pa.array(self.verdicts[rows] == LIKED, mask=self.verdicts[rows] == UNRATED)


class RuleList:
    """A rule that several periods or estimators list appears once for each group, as the newest period has it."""

    def __init__(self, contents: Contents, selection: Selection) -> None:
        self._contents, self._selection = contents, selection
        listed = in_reading_order(contents, "rules", contents.folder.read("rules", where=selection.where))
        listed = each_once(listed, contents.by).combine_chunks()
        with ThreadPoolExecutor(1) as pool:  # The page opens only once this is done, and history/ is long.
            histories = pool.submit(read_distinct_histories, contents, listed)
            self.table = with_trends(contents.folder, listed).combine_chunks()
            self._keys = rule_key(listed.column).combine_chunks()
            self._grouped_keys = rule_key(listed.column, contents.by).combine_chunks()
        self._histories, self._history_row = histories.result()
        confidence, support, *_ = self._histories
        self._space = RuleSpace(self.table, confidence, support, contents.items.label, self._history_row)
        self.vectors = self._space.listed
        self._series: dict[Rule, tuple[np.ndarray, np.ndarray]] = {}
        self._ranker: Ranker | None = None
        self._latest: tuple[object, Relevance] | None = None

    def rank(self, ratings: dict[Rule, bool], weights: Weights) -> Relevance:
        """Rules rated not relevant come last, and ties keep the estimator's order."""
        asked = list(ratings.items()), dict(weights)
        if self._latest is None or self._latest[0] != asked:
            self._latest = asked, self._rank(ratings, weights)
        return self._latest[1]

    def _rank(self, ratings: dict[Rule, bool], weights: Weights) -> Relevance:
        rated = list(ratings)
        position = pc.index_in(self._keys, rule_key(rules_as_table(rated).column)).fill_null(len(rated)).to_numpy()
        verdicts = np.array([*(LIKED if ratings[rule] else DISLIKED for rule in rated), UNRATED])[position]
        self._find_series(rated, position)
        if self._ranker is None or self._ranker.weights != weights:
            self._ranker = Ranker(self.vectors, self._embed, weights)
        relevance = self._ranker.learn(ratings)
        order = descending(relevance, last=verdicts == DISLIKED)
        return Relevance(order, relevance, verdicts, self._ranker)

    def export(self, ranking: Relevance, rows: np.ndarray) -> pa.Table:
        return (
            self.table.take(rows)
            .append_column("relevance", pa.array(ranking.relevance[rows]))
            .append_column("relevant", ranking.rated(rows))
            .append_column("reason", pa.array([reason.text for reason in ranking.reasons(rows)], pa.string()))
        )

    def rules(self, rows: np.ndarray) -> list[Rule]:
        return [rule_of(row) for row in self.table.take(rows).to_pylist()]

    def histories_of(self, rules: pa.Table) -> Histories:
        """From memory if this list has them all. `rules` has the group columns."""
        wanted = rule_key(rules.column, self._contents.by).combine_chunks()
        near = np.flatnonzero(pc.is_in(self._grouped_keys, wanted).to_numpy(zero_copy_only=False))
        found = pc.index_in(wanted, self._grouped_keys.take(near))
        if found.null_count:
            return read_histories(self._contents, rules)
        return self._histories.take(self._history_row[near[found.to_numpy()]])

    def _find_series(self, rated: list[Rule], position: np.ndarray) -> None:
        """`position` gives each row's place in `rated`. A rule rated under another selection counts here too."""
        for row in np.flatnonzero(position < len(rated)):
            own = self._histories.take(self._history_row[row])
            self._series.setdefault(rated[position[row]], (own.confidence, own.support))
        unlisted = [rule for rule in rated if rule not in self._series]
        found = read_histories(self._contents, rules_as_table(unlisted), self._selection.in_group)
        self._series.update(zip(unlisted, zip(found.confidence, found.support, strict=True), strict=True))

    def _embed(self, rules: list[Rule]) -> Vectors:
        shape = len(rules), 2, self._histories.support.shape[1]
        series = np.array([self._series[rule] for rule in rules]).reshape(shape)
        return self._space.embed(rules_as_table(rules), series[:, 0], series[:, 1])
