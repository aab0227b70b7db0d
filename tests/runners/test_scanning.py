from collections import Counter

import pandas as pd

from ruletide.jobs.job import Job
from ruletide.settings import InputSettings


def counter_of_items():
    class ItemCounter:
        def digest(self, rows):
            return Counter(rows["item"].to_pylist())

        def merge(self, one, other):
            return one + other

    return ItemCounter()


def test_a_scan_sees_each_selected_row_once(engine, tmp_path, lower_limits):
    lower_limits(bytes_worth_a_task=100, bytes_in_a_split=500, bytes_in_a_chunk=100)
    pd.DataFrame({"id": range(300), "item": ["tea", "jam", "jam"] * 100}).to_csv(path := tmp_path / "in.csv")
    job = Job(path, InputSettings(record="id", item="item", where="id >= 30", engine=engine))
    assert job.scan(job.files, counter_of_items()) == {"tea": 90, "jam": 180}


def test_a_scan_of_no_rows_gives_nothing():
    job = Job(pd.DataFrame({"id": [1], "item": ["tea"]}), InputSettings(record="id", item="item", where="id > 1"))
    assert job.scan(job.files, counter_of_items()) is None
