from collections import Counter

import pyarrow as pa
import pytest

from ruletide.inputs.files import list_files
from ruletide.inputs.reading import Reading
from ruletide.inputs.request import FILE, Request
from ruletide.inputs.scan import Scan, plan_tasks
from ruletide.inputs.tables import survey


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
    """The rows of files as tuples, read as the executors do but without Spark. Fills `read.skipped`."""

    def read(address, *columns, **options):
        files, request = list_files([address], None), Request(columns, **options)
        types = survey([(file, Reading(file.path, request.encoding, request.skip_bad_rows)) for file in files], request)
        plan = plan_tasks(files, request.tasks)
        read.skipped, read.tasks = Counter(), len(plan)
        tasks = pa.record_batch({"id": range(len(plan))})
        batches = Scan(files, plan, request, types.requested)(iter([tasks]), read.skipped)
        return [tuple(row.values()) for batch in batches for row in batch.drop_columns([FILE]).to_pylist()]

    return read
