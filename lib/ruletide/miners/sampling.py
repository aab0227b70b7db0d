"""Foreseeing the size of a depth-first search by following a sample of its branches."""

from typing import NamedTuple

import numpy as np

from ruletide.jit import subroutine
from ruletide.records.hashing import mix


class BranchSample(NamedTuple):
    size: int  # the branches of each depth that are all followed; 0 to follow every branch
    # By depth: how many branches the current one stands for, and how many there have been.
    weight: np.ndarray
    branches: np.ndarray
    draws: np.ndarray  # [how many there have been]

    @classmethod
    def start(cls, size: int, depths: int) -> "BranchSample":
        return cls(size, np.ones(depths), np.zeros(depths), np.zeros(1, np.uint64))


@subroutine
def is_drawn(sample: BranchSample, depth: int) -> bool:
    """Russian roulette. The more branches a depth has had, the fewer are followed, each standing for those left out.

    So weighted totals are unbiased, and their cost grows only with the logarithm of the search's size.
    """
    if not sample.size:
        return True
    inherited = sample.weight[depth - 1]
    sample.branches[depth] += inherited
    sample.weight[depth] = max(inherited, sample.branches[depth] / sample.size)
    sample.draws[0] += np.uint64(1)
    return mix(sample.draws[0]) / 2.0**64 * sample.weight[depth] <= inherited
