"""Communities in a weighted graph, by Louvain's method under the constant Potts model, with no random step.

A community is worth the weight of its edges, less the resolution for each pair of its nodes.
"""

from typing import NamedTuple

import numpy as np

from ruletide.jit import inner_kernel
from ruletide.records.lists import Lists

# Weights are whole numbers, of which this is the resolution. So sums are exact, and every move is a true gain.
RESOLUTION = 2**16


class _Graph(NamedTuple):
    neighbours: Lists
    weights: np.ndarray  # beside the neighbours

    @classmethod
    def of(cls, one: np.ndarray, other: np.ndarray, weights: np.ndarray, nodes: int) -> "_Graph":
        ends = Lists.grouped(np.append(one, other), np.arange(2 * len(one)), nodes)
        neighbours = np.append(other, one).astype(np.uint32).take(ends.values)
        return cls(Lists(ends.starts, neighbours), weights.take(ends.values, mode="wrap"))


def communities(one: np.ndarray, other: np.ndarray, weights: np.ndarray, nodes: int) -> np.ndarray:
    """A number for each node. Each edge is given once, with its weight divided by the resolution.

    In the end no node would gain by leaving its community or joining another, and no two communities by merging.
    """
    weights, alone = np.rint(weights * RESOLUTION).astype(np.int64), np.arange(nodes)
    graph, community = _Graph.of(one, other, weights, nodes), alone
    while True:
        community = _settled(graph, np.ones(nodes, np.int64), community)
        left, right = community.take(one), community.take(other)
        between = np.flatnonzero(left != right)
        coarse = _Graph.of(left.take(between), right.take(between), weights.take(between), nodes)
        merged = _settled(coarse, np.bincount(community, minlength=nodes), alone)
        if np.array_equal(merged, alone):
            return community
        community = merged.take(community)


def _settled(graph: _Graph, sizes: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Each node stands for `sizes` of the first graph's."""
    community, pull = start.copy(), np.zeros(len(start), np.int64)
    members = np.bincount(start, sizes, len(start)).astype(np.int64)
    while _move_each(graph, sizes, community, members, pull):
        pass
    return community


@inner_kernel
def _move_each(graph: _Graph, sizes: np.ndarray, community: np.ndarray, members: np.ndarray, pull: np.ndarray) -> bool:
    """Take each node out, and put it where it is worth most. `pull` is zeros between nodes. Tells if any moved."""
    (starts, neighbours), weights = graph
    has_moved, empty = False, 0
    for node in range(len(sizes)):
        best = own = community[node]
        members[own] -= sizes[node]
        for edge in range(starts[node], starts[node + 1]):
            pull[community[neighbours[edge]]] += weights[edge]
        most = pull[own] - RESOLUTION * sizes[node] * members[own]
        for edge in range(starts[node], starts[node + 1]):
            near = community[neighbours[edge]]
            worth, pull[near] = pull[near] - RESOLUTION * sizes[node] * members[near], 0
            if worth > most:
                best, most = near, worth
        if most < 0:
            while members[empty]:
                empty = (empty + 1) % len(members)
            best = empty
        community[node], has_moved = best, has_moved or best != own
        members[best] += sizes[node]
    return has_moved
