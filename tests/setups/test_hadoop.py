"""Input, truth and results on a Hadoop file system that is not file:, here a viewfs:// mount of a local folder."""

import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from pyarrow.fs import FileSelector

import ruletide
from ruletide.errors import InputError, RuletideError
from ruletide.location import Location
from ruletide.store.lock import LEASE_SECONDS, LOCK, locked

ROOT = "viewfs://tests/mount"
OPTIONS = {"items": "items", "item_separator": " ", "period_column": "month", "ranks": [2], "trends": True}


@pytest.fixture
def mount(spark, tmp_path):
    hadoop = spark.sparkContext._jsc.hadoopConfiguration()
    hadoop.set("fs.viewfs.mounttable.tests.link./mount", tmp_path.as_uri())
    hadoop.set("fs.viewfs.impl.disable.cache", "true")
    (tmp_path / "in").mkdir()
    (tmp_path / "in/1.csv").write_text("month,items\njan,a b\njan,a b c\njan,c d\n")
    pd.DataFrame({"month": "feb", "items": ["a c", "b c"]}).to_parquet(tmp_path / "feb.parquet")
    (tmp_path / "in/2.csv").write_text("month,items\nfeb,a c\nfeb,b c\n")
    (tmp_path / "truth.csv").write_text("antecedent,consequent\na,b\nc,d\n")
    return tmp_path


def mine(root, out, **options):
    return ruletide.mine(f"{root}/in", truth=f"{root}/truth.csv", out=f"{root}/{out}", **OPTIONS, **options)


def rows(folder):
    return sorted(map(str, pd.read_parquet(folder).to_dict("records")))


def test_a_result_is_written_updated_and_used_through_hadoop(mount):
    mine(ROOT, "out")
    (mount / "in/2.csv").write_text("month,items\nfeb,a c\nfeb,b c\nfeb,c d e\n")
    result = mine(ROOT, "out")
    assert (result.summary.recomputed, result.summary.unchanged) == (["feb"], ["jan"])
    assert result.rules.count() == mine(mount, "local", engine="embedded").summary.rules > 0
    for table in ("rules", "items", "periods", "metrics", "curves", "history", "trends"):
        assert rows(mount / "out" / table) == rows(mount / "local" / table)

    ruletide.recommend(f"{ROOT}/out", f"{ROOT}/feb.parquet", out=f"{ROOT}/offers")
    ruletide.recommend(mount / "local", mount / "feb.parquet", out=mount / "local-offers", engine="embedded")
    assert rows(mount / "offers/recommendations") == rows(mount / "local-offers/recommendations") != []


def test_a_lease_refuses_a_second_run_until_it_expires(mount):
    folder = Location.of(f"{ROOT}/out")
    with locked(folder), pytest.raises(RuletideError, match="Another run is writing"):
        mine(ROOT, "out")
    (folder / LOCK / f"dead-{time.time() - LEASE_SECONDS - 1:.0f}").write(b"")
    with locked(folder):
        assert [name[:4] for name in (folder / LOCK).names()].count("dead") == 0
    assert not (folder / LOCK).names()


def test_any_thread_lists_files_and_reads_ranges_of_them(mount):
    content = random.Random(1).randbytes(5 << 20)
    (mount / "in/deep").mkdir()
    (mount / "in/deep/a #?%41.bin").write_bytes(content)
    os.utime(mount / "in/deep/a #?%41.bin", (1e9, 1e9))

    def read(start, size):
        location = Location.of(f"{ROOT}/in/deep/a #?%41.bin")
        with location.filesystem.open_input_file(location.path) as file:
            return file.read_at(size, start)

    starts, sizes = [0, 7, len(content) - 3, len(content)], [10, len(content), 10, 10]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, starts, sizes)) == [content[:10], content[7:], content[-3:], b""]
    folder = Location.of(f"{ROOT}/in/")
    found = {each.path: each for each in folder.filesystem.get_file_info(FileSelector(folder.path, recursive=True))}
    file = found["/mount/in/deep/a #?%41.bin"]
    assert (len(found), file.size, file.mtime_ns) == (4, len(content), 10**18)


def test_the_end_of_a_file_larger_than_the_heap_is_read(mount):
    with (mount / "sparse").open("wb") as file:
        file.seek(1 << 40)
        file.write(b"end")
    location = Location.of(f"{ROOT}/sparse")
    with location.filesystem.open_input_file(location.path) as file:
        assert file.read_at(3, file.size() - 3) == b"end"


def test_a_root_is_a_folder_and_an_unknown_scheme_is_refused(mount):
    root = Location.of("viewfs://tests")
    assert (root.uri, (root / "mount").uri, root.names()) == ("viewfs://tests/", ROOT, ["mount"])
    with pytest.raises(InputError, match=r"cannot reach nowhere:///x .*No FileSystem for scheme"):
        Location.of("nowhere:///x")
