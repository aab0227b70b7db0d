"""`--keep-stored` neither loses stored records nor ignores new ones."""

import json
import shutil

import pandas as pd
import pytest

import ruletide
from tests.mining import table

BY_MONTH = {"time": "day", "period": "month"}


def sales(*batches, store="north"):
    """A batch is a day of 2024 and its number of records."""
    days = [f"2024-{day}" for day, records in batches for _ in range(records)]
    return pd.DataFrame({"day": days, "month": [day[:7] for day in days], "store": store, "items": "tea,jam"})


class Shop:
    def __init__(self, folder):
        self.inbox, self.out, self.options = folder / "in", folder / "out", BY_MONTH
        self.inbox.mkdir()

    def write(self, name, *batches):
        sales(*batches).to_csv(self.inbox / name, index=False)

    def only(self, name, *batches):
        for file in self.inbox.iterdir():
            file.unlink()
        self.write(name, *batches)

    def mine(self, data=None, **options):
        data = self.inbox if data is None else data
        return ruletide.mine(data, items="items", out=self.out, keep_stored=True, **self.options | options).summary

    def refuses(self, message, data=None, **options):
        before = self._content()
        with pytest.raises(ruletide.InputError, match=message):
            self.mine(data, **options)
        assert self._content() == before

    def records(self):
        return table(self.out, "periods").groupby("period").records.sum().to_dict()

    def _content(self):
        return {file: file.read_bytes() for file in self.out.rglob("*") if file.is_file()}


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


def test_days_fed_one_at_a_time_are_refused_until_the_month_is_whole(shop, tmp_path):
    shop.write("1.csv", ("01-01", 100))
    shop.mine()
    shutil.move(shop.inbox / "1.csv", tmp_path / "archived.csv")
    for name, batch in {"2.csv": ("01-02", 60), "3.csv": ("01-03", 20), "alike.csv": ("01-02", 100)}.items():
        shop.only(name, batch)
        shop.refuses(rf"2024-01.*has \S*{name}, but lacks \S*1\.csv.*--follow-input")
    shop.mine([shop.inbox, tmp_path / "archived.csv"])
    assert shop.records() == {"2024-01": 200}


@pytest.mark.parametrize("options", [BY_MONTH, {"period_column": "month"}, {}], ids=["dates", "labels", "none"])
def test_a_second_batch_does_not_replace_the_first(shop, options):
    shop.options = options
    shop.write("today.csv", ("01-01", 10))
    shop.mine()
    shop.write("today.csv", ("01-02", 6))
    shop.refuses("lacks the records of 2024-01-01" if options == BY_MONTH else "10 stored, 6 in the input")
    shop.only("later.csv", ("01-01", 12))
    shop.refuses(r"lacks \S*today\.csv")
    shop.mine(follow_input=True)
    assert list(shop.records().values()) == [12]


def test_archived_files_are_remembered_while_their_period_is_kept(shop):
    for day in ("01-01", "01-02", "01-03"):
        shop.write(f"{day}.csv", (day, 5))
    shop.mine()
    (shop.inbox / "01-02.csv").unlink()
    assert shop.mine().kept == ["2024-01"]
    shop.inbox = shop.inbox.rename(shop.inbox.with_name("moved"))
    assert shop.mine().kept == ["2024-01"]
    shop.write("01-04.csv", ("01-04", 50))
    shop.refuses(r"lacks \S*01-02\.csv\. ")
    shop.only("february.csv", ("02-01", 3))
    assert shop.mine(follow_input=True).kept == ["2024-01"]
    assert shop.records() == {"2024-01": 15, "2024-02": 3}


def test_a_correction_to_a_partly_archived_period_is_not_ignored(shop):
    shop.write("1.csv", ("01-01", 9))
    shop.write("2.csv", ("01-02", 5))
    shop.mine()
    shop.only("2.csv", ("01-02", 6))
    shop.refuses(r"changes to \S*2\.csv, but lacks \S*1\.csv")


def test_data_frames_are_judged_by_their_days_and_groups(shop):
    shop.options = BY_MONTH | {"by": "store"}
    shop.mine(sales(("01-01", 2), ("01-31", 9), ("02-01", 4)))
    moved_on = shop.mine(sales(("01-31", 9), ("02-01", 4), ("02-02", 1)))
    assert (moved_on.kept, shop.records()) == (["2024-01"], {"2024-01": 11, "2024-02": 5})
    assert "Keeping 2024-01 as stored" in moved_on.notes[0]
    shop.refuses(
        "has the records of 2024-02-03, but lacks the records of 2024-02-01 to 2024-02-02", sales(("02-03", 9))
    )
    shop.refuses("lacks some records of 2024-02 north", sales(("02-01", 9), ("02-02", 9), store="south"))


def test_a_ledger_that_does_not_name_the_files_of_kept_periods(shop):
    shop.write("1.csv", ("01-01", 9))
    shop.write("2.csv", ("01-02", 2))
    shop.mine()
    (shop.inbox / "1.csv").unlink()
    shop.mine()
    manifest = json.loads((shop.out / "manifest.json").read_text())
    del manifest["ledger"]["kept_files"]
    (shop.out / "manifest.json").write_text(json.dumps(manifest))

    assert shop.mine().kept == ["2024-01"]
    shop.write("3.csv", ("01-03", 20))
    shop.refuses("lacks the records of 2024-01-01")
    shop.write("1.csv", ("01-01", 9))
    assert (shop.mine().kept, shop.records()) == ([], {"2024-01": 31})
