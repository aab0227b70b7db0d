"""What chance would give for the pairs of a sweep."""

import numpy as np

from ruletide.limits import limits
from ruletide.miners.pairs.batch import Pairs, run_starts
from ruletide.miners.shard import Shard
from ruletide.scores.chance import chance_of


def expected_of(shard: Shard, pairs: Pairs) -> np.ndarray:
    """The antecedents must be owned."""
    chance, expected, step = chance_of(shard.dictionary), np.empty(pairs.size), limits().pairs_in_a_batch
    for first in range(0, pairs.size, step):
        antecedent, consequent = pairs.antecedent[first : first + step], pairs.consequent[first : first + step]
        starts = run_starts(antecedent)
        profiles = shard.item_profiles(antecedent[starts[:-1]], chance.classes)
        profile_of = np.repeat(np.arange(len(profiles)), np.diff(starts))
        expected[first : first + step] = chance.expected(antecedent[:, None], consequent[:, None], profiles, profile_of)
    return expected
