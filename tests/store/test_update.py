import errno
import json
import random
import re
import shutil
from contextlib import contextmanager
from itertools import chain, count

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

import ruletide
from ruletide.errors import InputError, RuletideError
from ruletide.jobs.sinks import FolderSink
from ruletide.location import Location
from ruletide.runners.parts import Tables
from ruletide.schema import FORMAT_VERSION
from ruletide.store.folder import ResultFolder
from ruletide.store.ratings import RatingStore
from ruletide.store.rule import Rule
from ruletide.store.update import updating

SCHEMA = pa.schema({"period": pa.string(), "value": pa.int64()})
draw = random.Random(6)


def values():
    return sorted(draw.sample(range(1000), draw.randint(2, 20)))


# One period stays, one changes, one goes and one comes. One table goes and one comes.
OLD = {table: {period: values() for period in ("jan", "feb", "mar")} for table in ("rules", "items", "metrics")}
NEW = {table: {"jan": OLD[table]["jan"], "feb": values(), "apr": values()} for table in ("rules", "items")}
NEW["history"] = {"feb": values()}


class Killed(BaseException):
    pass


def store(folder, tables, command="mine"):
    with updating(Location.of(folder), command) as update:
        stored = update.stored.manifest.get("content", {}) if update.stored else {}
        sink = FolderSink(None, update)
        sink.tables = Tables(dict.fromkeys(tables, SCHEMA), {})
        for table, periods in tables.items():
            for period, numbers in periods.items():
                if stored.get(table, {}).get(period) == numbers and update.stored.has(table):
                    sink.keep(table, f"{period}.parquet")
                else:
                    rows = pa.table([[period] * len(numbers), numbers], schema=SCHEMA)
                    sink.put_table(table, rows, f"{period}.parquet")
        sink.commit({"command": command, "content": tables})


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != "_lock")
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


@contextmanager
def failing_at(step, failure, moves_in_two_steps=False):
    """From the `step`th change to the disk on, all fail: a dead process cannot tidy up. Yields those that did."""
    steps, failed = count(), []

    def guard(name, change):
        def guarded(location, *arguments):
            if next(steps) < step:
                return change(location, *arguments)
            if name == "delete" and failure is not Killed:
                return change(location)  # a full disk still deletes
            if not failed and name == "write":
                with open(location.draft().path, "wb") as draft:
                    draft.write(arguments[0][: len(arguments[0]) // 2])
            if not failed and name == "move_to" and moves_in_two_steps and arguments[0].is_file():
                location.filesystem.delete_file(arguments[0].path)
            failed.append(name)
            raise failure(errno.ENOSPC, "No space left on device")

        return guarded

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Location, "flush_to_disk", lambda _: None)
        for name in ("write", "flush_to_disk", "move_to", "delete"):
            patch.setattr(Location, name, guard(name, getattr(Location, name)))
        try:
            yield failed
        except (failure, RuletideError):
            assert failed


def assert_whole(folder, old):
    for table in old.keys() | NEW.keys():
        before, after = old.get(table, {}), NEW.get(table, {})
        readings = [{}]
        if any((folder / table).glob("*")):
            frames = pd.read_parquet(folder / table), duckdb.read_parquet(f"{folder}/{table}/*.parquet").df()
            readings = [{period: sorted(rows) for period, rows in frame.groupby("period")["value"]} for frame in frames]
        for found in readings:
            for period in found.keys() | before.keys() | after.keys():
                assert found.get(period) in (before.get(period), after.get(period))


@pytest.mark.parametrize(
    ("old", "failure", "moves_in_two_steps"),
    [(OLD, Killed, False), (OLD, OSError, False), ({}, Killed, False), (OLD, Killed, True)],
    ids=["killed", "disk full", "first run killed", "killed on an object store"],
)
def test_a_failure_at_any_step_leaves_whole_periods_and_the_next_run_finishes(
    tmp_path, old, failure, moves_in_two_steps
):
    start = tmp_path / "start"
    start.mkdir()
    if old:
        store(start, old)
        RatingStore(Location.of(start)).save(Rule.of(["a"], ["b"]), True)
    ratings = {name: content for name, content in files(start).items() if name.startswith("ratings")}
    store(tmp_path / "scratch", NEW)

    kinds = set()
    for step in count():
        folder = shutil.copytree(start, tmp_path / str(step))
        with failing_at(step, failure, moves_in_two_steps) as failed:
            store(folder, NEW)
        if not failed:
            break
        kinds.add(failed[0])
        assert ratings.items() <= files(folder).items()
        if not moves_in_two_steps:
            assert_whole(folder, old)
            with failing_at(random.Random(step).randrange(12), failure):  # the mending can fail too
                store(folder, NEW)
            assert_whole(folder, old)
        store(folder, NEW)
        assert files(folder) == files(tmp_path / "scratch") | ratings
    assert kinds >= {"write", "flush_to_disk", "move_to"}


def recommend(folder, records_of_task):
    with updating(Location.of(folder), "recommend") as update:
        sink = FolderSink(None, update)
        sink.tables = Tables({"recommendations": SCHEMA}, {})
        for task, records in enumerate(records_of_task):
            rows = pa.table([["all"] * len(records), records], schema=SCHEMA)
            sink.put_table("recommendations", rows, f"part-{task}.parquet")
        sink.commit({"command": "recommend"})


def recommended(folder):
    """The records as each reader has them, or None if it refuses."""
    table = folder / "recommendations"
    for read in (
        lambda: pd.read_parquet(table),
        lambda: duckdb.read_parquet(f"{table}/*.parquet").df(),
        lambda: ResultFolder(Location.of(folder)).read("recommendations").to_pandas(),
    ):
        try:
            yield sorted(read()["value"])
        except (pa.ArrowInvalid, duckdb.Error, InputError) as error:
            if not re.search("half.replaced|has no manifest", str(error)):
                raise
            yield None


@pytest.mark.parametrize(
    ("old", "new", "failure", "moves_in_two_steps"),
    [
        ([[1, 2], [3], [4]], [[1], [2, 3, 4, 5]], Killed, False),
        ([[1, 2], [3], [4]], [[1], [2, 3, 4, 5]], OSError, False),
        ([[1, 2, 3]], [[1], [2], [3, 4]], Killed, True),
        ([[1, 2]], [[1, 2, 3]], Killed, False),
    ],
    ids=["killed", "disk full", "killed on an object store", "one file"],
)
def test_a_failure_at_any_step_never_shows_a_record_twice_or_leaves_it_out(
    tmp_path, old, new, failure, moves_in_two_steps
):
    recommend(tmp_path / "start", old)
    recommend(tmp_path / "scratch", new)
    whole = [sorted(chain(*old)), sorted(chain(*new))]
    allowed = whole if len(old) == len(new) == 1 else [*whole, None]
    for step in count():
        folder = shutil.copytree(tmp_path / "start", tmp_path / str(step))
        for failing_step in (step, random.Random(step).randrange(6)):  # the mending can fail too
            with failing_at(failing_step, failure, moves_in_two_steps) as failed:
                recommend(folder, new)
            assert all(records in allowed for records in recommended(folder))
            if not failed and failing_step == step:
                return
        recommend(folder, new)
        assert files(folder) == files(tmp_path / "scratch")


def test_mine_reports_a_full_disk_and_then_ends_equal_to_a_run_from_scratch(spark, tmp_path):
    def mine(baskets, out):
        (tmp_path / "in.csv").write_text(
            "month,items\n" + "".join(f"{at % 3},{row}\n" for at, row in enumerate(baskets))
        )
        ruletide.mine(tmp_path / "in.csv", items="items", item_separator=" ", period_column="month", out=tmp_path / out)

    move = Location.move_to

    def move_until_full(source, target):
        if target.parent.path == str(tmp_path / "out/rules"):
            raise OSError(errno.ENOSPC, "No space left on device")
        move(source, target)

    baskets = ["a b", "a c", "b c", "a b c", "c d", "a d"]
    mine(baskets, "out")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Location, "move_to", move_until_full)
        with pytest.raises(RuletideError, match="No space left"):
            mine(baskets[::-1], "out")
    mine(baskets[::-1], "out")
    mine(baskets[::-1], "scratch")
    for table in ("rules", "items", "periods"):
        pd.testing.assert_frame_equal(*(pd.read_parquet(tmp_path / out / table) for out in ("out", "scratch")))


def test_a_task_that_outlives_its_run_cannot_change_the_next_runs_files(tmp_path):
    with updating(Location.of(tmp_path), "mine") as dead:
        pass
    with updating(Location.of(tmp_path), "mine") as update:
        (update.staging / "rules/jan").write(b"new")
        (dead.staging / "rules/jan").write(b"stale")
        update.commit({"rules/jan": update.staging / "rules/jan"}, set(), {"command": "mine", "tables": ["rules"]})
    assert (tmp_path / "rules/jan").read_bytes() == b"new"
    assert not (tmp_path / "_staging").exists()


def test_a_newer_format_is_refused_untouched(tmp_path):
    store(tmp_path, OLD)
    manifest = tmp_path / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"ruletide_format": FORMAT_VERSION + 1}))
    before = files(tmp_path)
    with pytest.raises(InputError, match="Upgrade ruletide"):
        store(tmp_path, NEW)
    assert files(tmp_path) == before


@pytest.mark.parametrize("name", ["notes.txt", "thesis.draft", "manifest.json", "rules/mine.parquet"])
def test_a_folder_of_other_files_is_refused_untouched(tmp_path, name):
    (Location.of(tmp_path) / name).write(b"{}")
    with pytest.raises(InputError, match="not a ruletide result"):
        store(tmp_path, NEW)
    assert [path.name for path in tmp_path.iterdir()] == [name.partition("/")[0]]
    assert files(tmp_path) == {name: b"{}"}


def test_a_file_or_another_commands_result_is_refused(tmp_path):
    store(tmp_path, OLD, "evaluate")
    with pytest.raises(InputError, match="result of `ruletide evaluate`"):
        store(tmp_path, NEW)
    with pytest.raises(InputError, match="is a file"):
        store(tmp_path / "manifest.json", NEW)
