"""Tables for the terminal. Users' text goes in as `Text`, so that it is never read as markup."""

from functools import reduce
from itertools import chain
from operator import or_

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segments
from rich.table import Table
from rich.text import Text

from ruletide.explore.contents import Contents, Selection
from ruletide.explore.evaluation import detail_grids, periods_grid, summary_grids
from ruletide.explore.grids import Column, Grid
from ruletide.explore.verdict import group_verdicts

SHORT_CELL, ROOM_FOR_NAMES, GAP = 12, 28, 2
GROUPS_PRINTED = 10


def evaluation_tables(contents: Contents, selection: Selection, details: bool = False) -> list[RenderableType]:
    """What `evaluate` or `mine --truth` measured; with `details`, also the periods, the tuning and each score."""
    folder, groups = contents.folder, contents.groups(selection)
    printed = groups[:GROUPS_PRINTED]
    where = reduce(or_, (group.in_group for group in printed)) if printed else selection.in_group
    grids = [periods_grid(folder, where), *detail_grids(folder, where)] if details else []
    paragraphs = group_verdicts(contents, printed) if folder.has("means") else []
    if len(groups) > len(printed):
        paragraphs.append(f"These are the largest {len(printed)} of {len(groups):,} groups. `show --group` has any.")
    return [*map(titled_table, grids + summary_grids(folder, where)), *(Text(f"{each}\n") for each in paragraphs)]


def titled_table(grid: Grid, spaced: bool = True) -> RenderableType:
    note = [Text(grid.note, style="dim")] if grid.note else []
    return Group(*[Text(grid.title, style="bold")] * bool(grid.title), _Fitted(grid), *note, *[Text()] * spaced)


class _Fitted:
    """A table in which, if the figures leave the names too little room, each row has them on a line of their own."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        names = [column for column in self._grid.columns if column.names_items]
        figures = [column for column in self._grid.columns if not column.names_items]
        room = options.max_width - sum(_width(column) + GAP for column in figures)
        if len(names) != 1 or not 0 <= room < min(_width(names[0]), ROOM_FOR_NAMES):
            yield _table(self._grid)
            return
        lines = console.render_lines(_table(Grid("", figures)), options, pad=False, new_lines=True)
        yield Segments(chain(*lines[:2]))
        for name, line in zip(_cells(names[0]), lines[2:], strict=True):
            yield from (name, Segments(line))


def _width(column: Column) -> int:
    return max(map(cell_len, [column.title, *column.cells]))


def _table(grid: Grid) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, title_justify="left")
    for column in grid.columns:
        # Long names wrap, so that short cells and figures stay whole in a narrow terminal.
        short = not column.names_items and all(len(cell) <= SHORT_CELL for cell in column.cells)
        table.add_column(
            Text(column.title),
            justify="right" if column.numeric else "left",
            no_wrap=short,
            overflow="fold",
        )
    for cells in zip(*map(_cells, grid.columns), strict=True):
        table.add_row(*cells)
    return table


def _cells(column: Column) -> list[Text]:
    cells = [Text(cell) for cell in column.cells]
    for cell in cells if column.names_items else ():
        cell.highlight_regex("→.*", "cyan")
    for cell, remark in zip(cells, column.remarks, strict=False):
        cell.append(remark and f"\n{remark}", "dim")
    return cells
