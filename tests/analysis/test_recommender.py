from collections import defaultdict

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruletide.analysis.recommender import BLEND_POWER, COMMON_OFFER_POWER, Recommender
from ruletide.records.lists import Lists
from ruletide.scores.rules import as_names
from tests.oracles import brute_force

ITEMS = "abcdefgh"
record_lists = st.lists(st.lists(st.sampled_from(ITEMS), max_size=5), min_size=1, max_size=12)


def by_comparing_every_rule(rules, record, blends):
    offers = defaultdict(list)
    for rule in rules:
        if set(rule.antecedent) <= set(record) and rule.consequent[0] not in record:
            offers[rule.consequent[0]].append(rule)
    scores = {}
    for item, own in offers.items():
        offered = 1 + sum(rule.score for rule in rules if rule.consequent == (item,))
        blended = np.linalg.norm([rule.score for rule in own], BLEND_POWER) / offered**COMMON_OFFER_POWER
        scores[item] = blended if blends else own[0].score, list(own[0].antecedent)
    return scores


@given(record_lists, record_lists, st.integers(1, 4), st.booleans())
def test_suggestions_equal_comparing_every_record_with_every_rule(mined, asked, top, blends):
    rules = brute_force.rules([*mined, "ab"], "direct", (2,), max_antecedent=3)
    recommender = Recommender.of(pa.Table.from_pylist([rule._asdict() for rule in rules]), blends)
    records = Lists.of(
        np.array(list(map(len, asked))), np.array([ITEMS.index(item) for each in asked for item in each])
    )
    [found] = recommender.suggest(records, pa.array(list(ITEMS)), top)
    for number, record in enumerate(asked):
        wanted, own = by_comparing_every_rule(rules, record, blends), found.record == number
        assert list(found.score[own]) == pytest.approx(
            sorted((score for score, _ in wanted.values()), reverse=True)[:top]
        )
        reasons = [wanted[item][1] for item in recommender.names.take(found.item[own]).to_pylist()]
        assert as_names(recommender.antecedents(found.rule[own]), recommender.names).to_pylist() == reasons
