from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ruletide.analysis.communities import communities

NODES = 9
EDGES = st.dictionaries(st.sampled_from(list(combinations(range(NODES), 2))), st.integers(1, 32), min_size=1)


@given(EDGES)
def test_no_move_of_a_node_and_no_merger_would_gain(eighths):
    def worth(community):
        pairs = combinations(range(NODES), 2)
        return sum(eighths.get(pair, 0) - 8 for pair in pairs if community[pair[0]] == community[pair[1]])

    one, other = np.array(list(eighths)).T
    found = communities(one, other, np.array(list(eighths.values())) / 8, NODES)
    movers = [*np.eye(NODES, dtype=bool), *(found == each for each in set(found))]
    assert worth(found) == max(worth(np.where(moved, to, found)) for moved in movers for to in {*found, -1})
