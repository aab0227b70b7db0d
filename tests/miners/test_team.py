"""Tasks in one process do their common work once, and never wait for a task that has not started."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ruletide.miners.team import Team

SHARES = [np.arange(6) % 3 == task for task in range(3)]


def items_of(share):
    return np.flatnonzero(share).tolist()


def test_tasks_that_run_together_each_do_their_own_share():
    team, all_working = Team(), threading.Barrier(3, timeout=30)

    def work(share):
        all_working.wait()
        return items_of(share)

    with ThreadPoolExecutor(3) as pool:
        outcomes = list(pool.map(lambda owned: sorted(team.share_out("job", owned, work)), SHARES))
    assert outcomes == [[[0, 3], [1, 4], [2, 5]]] * 3


def test_a_task_alone_takes_over_and_a_late_one_does_nothing():
    team = Team()
    assert team.share_out("job", SHARES[1], items_of) == [[1, 4], [0, 2, 3, 5]]
    assert team.share_out("job", SHARES[0], None) == [[1, 4], [0, 2, 3, 5]]


def test_a_failure_reaches_every_task():
    team = Team()
    for work in (lambda: 1 / 0, lambda: 1):
        with pytest.raises(ZeroDivisionError):
            team.once("job", work)
