from collections import Counter

import pytest

from ruletide.read.listing import list_input
from ruletide.read.request import FILE, Request
from ruletide.read.source import Source
from ruletide.read.splits import stitched


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return save


@pytest.fixture
def read():
    """The rows of files as tuples, with no Spark. Fills `read.skipped` and `read.splits`."""

    def read(address, *columns, split_bytes=1 << 30, **options):
        source = Source.of_files(list_input([str(address)])[0], Request(columns, **options))
        splits = [split for at in range(len(source.files)) for split in source.splits(at, split_bytes)]
        splits = stitched(splits, lambda some: {one.key: source.text(source.files[one.file]).skim(one) for one in some})
        read.skipped, read.splits = Counter(), len(splits)
        batches = source.filtered((rows for one in splits for rows in source.read(one, read.skipped)), read.skipped)
        return [tuple(row.values()) for batch in batches for row in batch.drop_columns([FILE]).to_pylist()]

    return read
