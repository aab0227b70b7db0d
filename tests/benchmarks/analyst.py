"""A simulated analyst, who follows one topic through a list of rules."""

import re
from collections.abc import Iterable

import numpy as np

from ruletide.explore.feedback.weights import Weights
from ruletide.explore.labels import side_labels
from ruletide.explore.rule_list import UNRATED, RuleList
from ruletide.schema import SIDES

RATINGS, DEPTH = 20, 20
# A topic must have enough rules left after 21 ratings, and must not be most of the list.
FEWEST_RULES, LARGEST_SHARE = 60, 0.2


def was_tuned_on(word: str) -> bool:
    """The default weights were chosen on these topics alone."""
    return word[0] <= "G" or word in ("HEART", "JUMBO", "PAPER", "PINK", "REGENCY", "SIGN")


def topics(listed: RuleList) -> dict[str, np.ndarray]:
    """For each word of four letters or more that makes a topic: the rules with that word in a label."""
    rows_of: dict[str, list[int]] = {}
    for index, row in enumerate(listed.table.to_pylist()):
        labels = " ".join(label for side in SIDES for label in side_labels(row, side))
        for word in set(re.findall(r"[A-Z]{4,}", labels.upper())):
            rows_of.setdefault(word, []).append(index)
    size = len(listed.table)
    return {
        word: np.isin(np.arange(size), rows)
        for word, rows in sorted(rows_of.items())
        if FEWEST_RULES <= len(rows) <= LARGEST_SHARE * size
    }


def precision(listed: RuleList, on_topic: np.ndarray, weights: Weights) -> float:
    """Likes the topic's best-ranked rule, rates the top unrated rule 20 times, and judges the next 20 unrated."""
    ratings = {}
    next_up = np.flatnonzero(on_topic)
    for _ in range(1 + RATINGS):
        ratings[listed.rules(next_up[:1])[0]] = bool(on_topic[next_up[0]])
        ranking = listed.rank(ratings, weights)
        next_up = ranking.order[ranking.verdicts[ranking.order] == UNRATED]
    return float(on_topic[next_up[:DEPTH]].mean())


def precisions(listed: RuleList, wanted: Iterable[np.ndarray], weights: Weights) -> np.ndarray:
    return np.array([precision(listed, on_topic, weights) for on_topic in wanted])
