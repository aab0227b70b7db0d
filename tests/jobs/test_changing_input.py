"""Where Spark computes the input again and gets other records, the run fails and gives no wrong count."""

import pytest

import ruletide
from ruletide.errors import InputError
from tests.mining import baskets, frame


def test_records_that_differ_from_those_first_read_are_refused(spark, tmp_path):
    (item := tmp_path / "item").write_text("b")

    def changing(frames):
        return (rows.assign(items=[list({"a", item.read_text()})] * len(rows)) for rows in frames)

    data = frame(spark, baskets("ab x5"))
    result = ruletide.mine(data.mapInPandas(changing, data.schema), items="items")
    item.write_text("a")
    spark.catalog.clearCache()
    with pytest.raises(InputError, match="changed when Spark computed the input again"):
        result.rules.collect()
