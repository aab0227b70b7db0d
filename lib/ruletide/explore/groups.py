"""The groups of a result, one at a time."""

from collections import Counter

import pyarrow as pa

from ruletide.explore.contents import Contents, Selection
from ruletide.explore.keys import as_text


def each_group(contents: Contents, selection: Selection) -> list[Selection]:
    """The whole groups within a selection, largest first. A result with no --by is one group."""
    rows = contents.folder.read("periods", None, selection.in_group)
    records: Counter[tuple[tuple[str, str], ...]] = Counter()
    for row in pa.table({name: as_text(rows[name]) for name in contents.by} | {"records": rows["records"]}).to_pylist():
        records[tuple((name, row[name]) for name in contents.by)] += row["records"]
    return [Selection(group=group) for group, _ in records.most_common()]
