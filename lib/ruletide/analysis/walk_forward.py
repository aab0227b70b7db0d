"""The paper's protocol: tune on one period, and score with that parameter on the next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ruletide.analysis.truth import Recall
from ruletide.scores.estimator import Parameters


@dataclass(frozen=True)
class Trials:
    """One ranking in one period: its recall under each parameter of the grid, and under the one it has untuned."""

    untuned: Parameters
    grid: list[Parameters]
    recalls: dict[Parameters, Recall]

    def best(self, rank: int) -> Parameters:
        """Of the parameters that tie, the middle one, which is furthest from those that do worse."""
        hits = {parameters: self.recalls[parameters].hits_at(rank) for parameters in self.grid or [self.untuned]}
        tied = [parameters for parameters in hits if hits[parameters] == max(hits.values())]
        return tied[(len(tied) - 1) // 2]


def walk_forward(periods: Sequence[Trials], tune_at: int) -> Iterator[tuple[int, Parameters]]:
    """Each scored period's place, and a parameter that its own labels had no part in.

    The first period is scored only if there is no other. A period with no true rules teaches nothing.
    """
    learned = None
    for place, trials in enumerate(periods):
        if place or len(periods) == 1:
            yield place, learned or trials.untuned
        if trials.grid and trials.recalls[trials.untuned].true_rules:
            learned = trials.best(tune_at)
