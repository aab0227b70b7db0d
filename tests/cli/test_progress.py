"""A long run says how far it has come, and stops when it is told to."""

import logging
import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import ruletide
from ruletide import progress
from ruletide.progress import Stage, listening, passed, portion, reached
from tests.mining import random_records

# Its estimator never returns, as a kernel might not for minutes, and tells when the search has reached it.
STUCK = """
import signal, sys, threading
from ruletide import Estimator, cli
from ruletide.cli import progress
from ruletide.scores.estimators import BUILT_IN
import ruletide.progress

def stuck(count, antecedent_count):
    threading.Event().wait()

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell has its background jobs ignore it
BUILT_IN["stuck"] = Estimator("stuck", stuck, monotone=True)
progress.LINE_SECONDS = ruletide.progress.FORESIGHT_SECONDS = 0.01
cli.main(sys.argv[1:])
"""


def test_portions_nest_and_never_go_back():
    gains = []
    with listening(gains.append):
        with portion(0.5):
            with portion(0.5):
                reached(0.5)
                reached(0.25)
            passed(0.25)
        passed(0.9)
    assert list(np.cumsum(gains)) == [0.125, 0.125, 0.25, 0.375, 0.5, 1]


def test_a_stage_tells_its_share_and_the_time_left(monkeypatch):
    now = SimpleNamespace(seconds=0, done=3)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: now.seconds))
    stage, lines = Stage("Mining", lambda: now.done), []
    for now.seconds, now.done in [(1, 3.01), (60, 3.25), (200, 3.25), (210, 4)]:
        lines.append(str(stage))
    assert lines == ["Mining", "Mining: 25%, about 3 min left", "Mining: 25%, about 40 s left", "Mining"]


@pytest.mark.parametrize("options", [{}, {"max_antecedent": 2, "trends": True}], ids=["pairs", "longer"])
def test_each_stage_of_a_job_adds_up_to_one(engine, options, tmp_path, caplog, lower_limits):
    lower_limits(entries_in_a_task=400, entries_in_a_thread=400)
    rows = pd.DataFrame({"items": random_records(np.random.default_rng(0), 400, 20), "p": [1, 1, 1, 2] * 100})
    rows.to_parquet(tmp_path / "in.parquet")
    with caplog.at_level(logging.INFO, "ruletide"):
        ruletide.mine(
            tmp_path / "in.parquet", items="items", period_column="p", engine=engine, out=tmp_path / "out", **options
        )
    stages = [record.stage for record in caplog.records if hasattr(record, "stage")]
    assert [stage.title for stage in stages[:2]] == ["Reading 1 file", "Mining 400 records"]
    # A stage's share goes on counting through the later ones.
    assert [stage.share() for stage in reversed(stages)] == pytest.approx(range(1, len(stages) + 1), abs=0.01)


def test_ctrl_c_ends_a_run_whose_task_is_stuck_and_leaves_the_old_result(tmp_path):
    def files():
        return {file: file.read_bytes() for file in (tmp_path / "out").rglob("*") if file.is_file()}

    (tmp_path / "in.csv").write_text("p,items\n1,a b\n2,a c\n")
    options = {"items": "items", "item_separator": " ", "period_column": "p"}
    ruletide.mine(tmp_path / "in.csv", **options, out=tmp_path / "out")
    before = files()
    command = ["mine", "in.csv", "--items", "items", "--item-separator", " ", "--period-column", "p", "--out", "out"]
    with subprocess.Popen(
        [sys.executable, "-c", STUCK, *command, "--estimator", "stuck"], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            assert any("Mining 2 records: 50%, about " in line for line in run.stderr)
            run.send_signal(signal.SIGINT)
            assert (run.wait(30), run.stderr.read().splitlines()[-1]) == (1, "Stopped.")
        finally:
            run.kill()
    assert files() == before
