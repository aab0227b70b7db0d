"""Tables for the terminal. Users' text goes in as `Text`, so that it is never read as markup."""

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from ruletide.explore.evaluation import detail_grids, periods_grid, summary_grids
from ruletide.explore.grids import Column, Grid
from ruletide.store.folder import ResultFolder

SHORT_CELL = 12


def evaluation_tables(folder: ResultFolder, details: bool = False) -> list[RenderableType]:
    """What `evaluate` or `mine --truth` measured; with `details`, also the periods, the tuning and each score."""
    grids = [periods_grid(folder), *detail_grids(folder)] if details else []
    return [titled_table(grid) for grid in grids + summary_grids(folder)]


def titled_table(grid: Grid, spaced: bool = True) -> RenderableType:
    note = [Text(grid.note, style="dim")] if grid.note else []
    return Group(*[Text(grid.title, style="bold")] * bool(grid.title), _table(grid), *note, *[Text()] * spaced)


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
