import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from pyarrow import fs

from ruletide.errors import RuletideError
from ruletide.location import Location
from ruletide.store import lock
from ruletide.store.lock import LEASE_SECONDS, LOCK, locked
from ruletide.store.update import updating

HOLD = """
import sys
from ruletide.location import Location
from ruletide.store.lock import locked
with locked(Location.of(sys.argv[1])):
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def remote(tmp_path):
    return Location(fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem()), "out", "store://out")


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1_000_000, time=lambda: clock.now)
    monkeypatch.setattr(lock, "time", clock)
    return clock


def assert_refused(folder):
    with pytest.raises(RuletideError, match="Another run is writing"), updating(folder, "mine"):
        pass


def test_a_second_run_is_refused_until_the_first_dies(tmp_path):
    with subprocess.Popen([sys.executable, "-c", HOLD, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        assert_refused(Location.of(tmp_path))
        run.kill()
    with locked(Location.of(tmp_path)) as is_held:
        assert is_held()


def test_a_refused_run_leaves_the_first_its_lock_and_files(tmp_path, remote):
    for folder in (Location.of(tmp_path / "local"), remote):
        with updating(folder, "mine") as update:
            (update.staging / "file").write(b"rows")
            assert_refused(folder)
            assert_refused(folder)
            assert (update.staging / "file").read() == b"rows"
        with locked(folder) as is_held:
            assert is_held()


def test_a_dead_runs_lease_expires(remote, clock):
    (remote / LOCK / f"dead-{clock.now}").write(b"")
    clock.now += LEASE_SECONDS - 1
    assert_refused(remote)
    clock.now += 1
    with locked(remote):
        pass
    assert not (remote / LOCK).names()


def test_a_long_run_renews_its_lease(remote, clock, monkeypatch):
    monkeypatch.setattr(lock, "RENEWAL_SECONDS", 0.01)
    with locked(remote) as is_held:
        for _ in range(6):
            clock.now += LEASE_SECONDS // 4
            for _ in range(3000):
                if any(name.endswith(f"-{clock.now}") for name in (remote / LOCK).names()):
                    break
                time.sleep(0.01)
        assert is_held()
        assert_refused(remote)


def test_a_run_that_stalled_past_its_lease_changes_nothing(remote, clock):
    stalled = updating(remote, "mine")
    update = stalled.__enter__()
    clock.now += LEASE_SECONDS
    with updating(remote, "mine") as successor:
        (successor.staging / "file").write(b"rows")
        with pytest.raises(RuletideError, match="lost its lock"):
            update.commit({}, set(), {"command": "mine", "tables": []})
        stalled.__exit__(None, None, None)
        assert (successor.staging / "file").exists()
    assert not (remote / "manifest.json").exists()
