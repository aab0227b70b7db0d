from math import sqrt

import numpy as np
import pytest

from ruletide.explore.feedback.owa import RunningOwa


@pytest.mark.parametrize(
    ("breadth", "expected"),
    [
        (0, 0.9),
        (1, 0.45),
        (0.5, 0.9 * 0.5 + 0.6 * (sqrt(0.5) - 0.5) + 0.2 * (sqrt(0.75) - sqrt(0.5)) + 0.1 * (1 - sqrt(0.75))),
    ],
)
def test_worked_example(breadth, expected):
    assert RunningOwa(np.array([[0.2], [0.9], [0.1], [0.6]], np.float32)).average(breadth) == pytest.approx([expected])


def test_adding_and_removing_equal_sorting_anew():
    random = np.random.default_rng(1)
    owa, held = RunningOwa(np.empty((0, 30), np.float32)), []
    for _ in range(120):
        if held and random.random() < 0.45:
            owa.remove(held.pop(random.integers(len(held))))
        else:
            held.append((random.integers(0, 5, 30) / 7).astype(np.float32))  # Many ties and zeros.
            owa.add(held[-1].copy())
        weights = [sqrt((place + 1) / len(held)) - sqrt(place / len(held)) for place in range(len(held))]
        expected = [np.dot(weights, sorted((row[rule] for row in held), reverse=True)) for rule in range(30)]
        assert owa.average(0.5) == pytest.approx(expected, abs=1e-5)
