import numpy as np
import pyarrow as pa

from ruletide.analysis.draws import Draws
from ruletide.records.lists import Lists


def test_copies_are_numbered_across_batches_whatever_their_order():
    holds, names = np.random.default_rng(0).random((300, 4)) < 0.5, pa.array(list("abcd"))

    def drawn(batches):
        draws = Draws()
        lists = (Lists.of(batch.sum(axis=1), batch.nonzero()[1]) for batch in batches)
        return {draw for records in lists for draw in draws.for_next(records, names).tolist()}

    assert len(drawn([holds])) == 300
    assert drawn(np.array_split(holds[::-1], 7)) == drawn([holds])
