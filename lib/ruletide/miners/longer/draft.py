"""What shards that lack some of a period's records can tell of its longer rules."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ruletide.miners.longer.scorer import Place
from ruletide.scores.estimator import Parameters
from ruletide.scores.rules import Rules

# Checking more rules costs little beside searching again, so a merged draft has this many times a task's room.
MERGED_ROOM = 8


@dataclass(frozen=True)
class Draft:
    """One ranking's rules of more than two items. Some may be redundant, and long consequents are not yet counted."""

    parameters: Parameters | None  # those that were assumed; None if the shards have no one guess
    rules: Rules
    room: int = 0  # how many rules a task kept, if not all
    scores: np.ndarray | None = None  # only if there is a room
    last: Place | None = None  # rules after it may be missing

    @classmethod
    def merge(cls, parts: Sequence["Draft"]) -> "Draft":
        first = parts[0]
        if any(part.parameters != first.parameters for part in parts):
            return cls(None, first.rules[:0])
        rules = Rules.concatenate([part.rules for part in parts])
        if not first.room:
            return cls(first.parameters, rules)
        scores, lasts = np.concatenate([part.scores for part in parts]), [part.last for part in parts if part.last]
        if len(scores) > (most := MERGED_ROOM * first.room):
            lowest = np.partition(scores, -most)[-most]
            rules, scores = rules[scores >= lowest], scores[scores >= lowest]
            lasts.append(Place(-lowest, math.inf))
        return cls(first.parameters, rules, first.room, scores, min(lasts, default=None))
