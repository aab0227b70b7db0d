"""What `evaluate` or `mine --truth` measured in each group: the verdict, and the tables that the terminal shows too."""

from typing import Any

import pyarrow as pa

from ruletide.explore.contents import Contents, Selection
from ruletide.explore.evaluation import comparison_grids, detail_grids, summary_grids
from ruletide.explore.grids import Grid
from ruletide.explore.verdict import sole_leader, standings, verdict

# Of the groups that are asked for at once, as for the mailed file. The page says where a group is left out.
LARGEST_GROUPS = 60


def verdicts(contents: Contents, selection: Selection) -> pa.Table | None:
    if not contents.folder.has("means"):
        return None

    def row(own: Selection) -> dict[str, Any]:
        leader = sole_leader(standings(contents.folder, own.in_group)) or ""
        return dict(own.group) | {"leader": leader, "sentences": verdict(contents.folder, own.in_group)}

    return pa.Table.from_pylist(list(map(row, contents.groups(selection)[:LARGEST_GROUPS])))


def score_grids(contents: Contents, selection: Selection) -> pa.Table | None:
    """A row for each table of each group."""
    folder, rows = contents.folder, list[dict[str, Any]]()
    for own in contents.groups(selection)[:LARGEST_GROUPS] if folder.has("metrics") else ():
        details = detail_grids(folder, own.in_group) + comparison_grids(folder, own.in_group)[1:]
        for is_detail, grids in ((False, summary_grids(folder, own.in_group)), (True, details)):
            rows += [dict(own.group) | {"is_detail": is_detail} | _flat(grid, len(contents.by)) for grid in grids]
    return pa.Table.from_pylist(rows) if rows else None


def _flat(grid: Grid, group_columns: int) -> dict[str, Any]:
    """Its cells come column by column."""
    columns = grid.columns[group_columns:]
    return {
        "title": grid.title,
        "note": grid.note,
        "headings": [column.title for column in columns],
        "numeric": [int(column.numeric) for column in columns],
        "cells": [cell for column in columns for cell in column.cells],
    }
