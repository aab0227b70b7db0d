"""What chance would give for longer rules."""

from dataclasses import replace

import numpy as np

from ruletide.limits import limits
from ruletide.miners.shard import Shard
from ruletide.records.sorting import row_numbers
from ruletide.scores.chance import chance_of
from ruletide.scores.rules import Rules


def with_expected(period: Shard, rules: Rules) -> Rules:
    """It is worked out for the rules that lack it. `period` must own an item of each one's antecedent."""
    chance = chance_of(period.dictionary)
    expected = np.full(len(rules), np.nan) if rules.expected is None else rules.expected.copy()
    lacking = np.flatnonzero(np.isnan(expected))
    numbers = row_numbers(rules.antecedent[lacking])
    order, step = numbers.argsort(), limits().rows_in_a_part
    for first in range(0, len(order), step):
        places = lacking[order[first : first + step]]
        _, firsts, profile_of = np.unique(numbers[order[first : first + step]], return_index=True, return_inverse=True)
        profiles = period.profile(rules.antecedent[places[firsts]], classes=chance.classes)
        expected[places] = chance.expected(rules.antecedent[places], rules.consequent[places], profiles, profile_of)
    return replace(rules, expected=expected)
