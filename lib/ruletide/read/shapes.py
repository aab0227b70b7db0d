"""Files that could be read two ways, told by their first rows. Each is refused with the options that settle it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, groupby, pairwise

from ruletide.errors import InputError, require
from ruletide.read.request import Request, column_key

Cells = Sequence[Sequence[str]]

_HEADING = re.compile(
    r"(item|product|article|basket|transaction|order|invoice|sku|col|column|field|unnamed:|t?id|[vx](?=\d))"
    r"(s|\(s\))?[ .#]*(list|ids?|no|names?|\d+)?"
)
_NO_ITEMS = re.compile(
    r"(order|invoice|transaction|basket|receipt|session|customer|user|member|row|record|ticket)? ?(id|no|number|#)?"
    r"|tid|index|.*\b(date|time)|count|total"
)
_REMARKS = re.compile(r"Remarks?|Notes?|Comments?")
_TITLE = re.compile(r"(?i)\b(reports?|export(ed)?|baskets|transactions|sales|orders|generated)\b|\b\d{4}-\d\d\b|:$")
_UNIT = re.compile(r"[-=–$€£¥%#]*|\(?(EUR|USD|GBP|JPY|kg|pcs|[$€£¥%])\)?")
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_AS_BASKETS = "If every cell is an item, pass --baskets."
_ATTRIBUTES = "If each cell is a value of its column, pass --attributes"


def is_header(row: Sequence[str], below: Cells) -> bool:
    """Whether a row has headings such as Product, or Item 1 and Item 2, and none of its cells is an item below."""
    cells, others = [cell for cell in row if cell], set(chain.from_iterable(below)) - {""}
    if cells[1:] and cells == [str(number) for number in range(len(cells))] and others:
        is_padded = all(len(one) == len(row) for one in below) and not all(one[-1] for one in below)
        return is_padded or not all(map(_NUMBER.fullmatch, others))
    # Among items that are called item7 and the like, only Item 1, Item 2 and so on in order are headings.
    stem = _numbered_stem(cells)
    stems = set(map(_stem, others)) if stem is not None or any(map(_is_heading, cells)) else set()
    is_numbered = stem is not None and (stem not in stems or _is_heading(stem))
    is_worded = any(_is_heading(cell) and _stem(cell) not in stems for cell in cells)
    ends_in_remarks = len(cells) > 1 and bool(_REMARKS.fullmatch(cells[-1])) and cells[-1] not in others
    return bool(others) and (ends_in_remarks or (others.isdisjoint(cells) and (is_numbered or is_worded)))


def check_baskets(rows: Cells, gaps: Sequence[int], is_spaced: bool, path: str) -> None:
    """`gaps` are the rows that come after an empty line."""
    is_table = bool(rows) and _heads_a_table(rows[0], rows[1:])
    headers = (row for at, row in enumerate(rows[:8]) if is_table or is_header(row, rows[at + 1 :]))
    if header := next(headers, None):
        raise InputError(
            f"{path} seems to have a header: {', '.join(filter(None, header[:40]))}. Say which columns hold the items, "
            f"with --items, --record and --item, --text, --one-hot or --wide. {_ATTRIBUTES}. {_AS_BASKETS}"
        )
    _refuse_title(rows, gaps, path, _AS_BASKETS)
    for body in (rows, rows[1:]):
        if column := _odd_column(body, 10 if is_spaced else 3):
            raise InputError(
                f"Column {column} of {path} seems to hold ids, counts or dates, not items. Without a header, pass "
                f"--no-header, and --wide --ignore {column} or --record and --item. {_AS_BASKETS}"
            )
    repeating = sum(len(set(row) - {""}) < sum(map(bool, row)) for row in rows)
    require(
        len(rows) < 3 or len(set(map(len, rows))) > 1 or 2 * repeating <= len(rows),
        f"Most rows of {path} repeat a value, as in a table of attributes. {_ATTRIBUTES}. {_AS_BASKETS}",
    )


def check_table(titles: Sequence[str], rows: Cells, gaps: Sequence[int], request: Request, path: str) -> None:
    """Check a text file's header against the rows below it."""
    named = [at for at, title in enumerate(titles) if column_key(title) in map(column_key, request.columns)]
    items = request.item_positions(titles) if request.layout == "wide" else []
    cells = set(chain.from_iterable([row for row in rows if row != titles] or rows)) - {""}
    is_pandas = [title for title in titles if title] == [str(number) for number in range(sum(map(bool, titles)))]
    if request.has_header and not is_pandas and cells:
        numbers = [at for at in named if titles[at].isdecimal() and all(map(_NUMBER.fullmatch, _column(rows, at)))]
        is_data = request.layout == "attributes" and _is_like_rows(titles, rows)
        require(
            not (numbers or is_data or any(titles[at] in cells for at in items)),
            f"The first row of {path} looks like data, not a header: {', '.join(titles[:20])}. If so, pass "
            "--no-header, which calls the columns 1, 2 and so on. If not, give its columns names of their own.",
        )
    if items and not request.has_header:
        _refuse_title(rows, gaps, path, "If it is a record, move it down.")
    item_cells = [[row[at] for at in items if at < len(row)] + [*row[len(titles) :]] for row in rows]
    if items and (column := _odd_column(item_cells, 3)):
        title = titles[items[min(column, len(items)) - 1]]
        require(_stem(title) != title and _is_heading(title), _not_items(title, path))


def is_units(row: Sequence[str], below: Cells) -> bool:
    """Whether the row under a header only gives its columns' units, or rules it off."""
    return all(map(_UNIT.fullmatch, row)) and set(filter(None, row)).isdisjoint(chain.from_iterable(below))


def heads_numbers(row: Sequence[str], below: Cells) -> bool:
    """Whether a row is the header of a table that has a column of numbers."""
    return _heads_a_table(row, below) and any(all(map(_NUMBER.fullmatch, one)) for one in zip(*below, strict=True))


def check_wide(titles: Sequence[str], path: str) -> None:
    """Among Item 1 and Item 2, a column called Order holds no items."""
    stem = _numbered_stem(titles)
    for title in filter(None, titles):
        is_odd = _NO_ITEMS.fullmatch(column_key(title)) if stem is None else _stem(title) != stem
        require(not is_odd, _not_items(title, path))


def _is_like_rows(titles: Sequence[str], rows: Cells) -> bool:
    """Whether most titles are numbers, or one of their column's values. A tick box has its title as its only value."""

    def is_value(at: int, title: str) -> bool:
        below = set(_column([row for row in rows if row != titles], at))
        is_number = _NUMBER.fullmatch(title) and not re.fullmatch(r"(19|20)\d\d", title)
        return bool(is_number) or (title in below and len(below) > 1)

    repeats = len(set(filter(None, titles))) < sum(map(bool, titles)) / 2
    return repeats or 2 * sum(is_value(at, title) for at, title in enumerate(titles) if title) >= len(titles)


def _not_items(title: str, path: str) -> str:
    return (
        f"--wide takes every column as items, and {title!r} in {path} seems to hold none. Name it with --record or "
        "--ignore. If it does hold items, head the columns Item 1, Item 2 and so on."
    )


def _heads_a_table(row: Sequence[str], below: Cells) -> bool:
    """Words that never come again, above full rows of their own length that repeat their values or hold numbers."""
    if len(row) < 2 or len(below) < 2 or any(len(one) != len(row) for one in below) or not all(row[1:]):
        return False
    cells = list(chain.from_iterable(below))
    has_numbers = any(all(re.search(r"\d", cell) for cell in column) for column in zip(*below, strict=True))
    is_words = not any(map(_NUMBER.fullmatch, row)) and set(row).isdisjoint(filter(None, cells))
    is_varied = len(set(cells)) > len(row) or any(len(set(one)) < len(one) for one in below)
    return is_words and (has_numbers or (is_varied and _repeats(cells))) and not set(map(_shape, row)) & _coded(cells)


def _refuse_title(rows: Cells, gaps: Sequence[int], path: str, otherwise: str) -> None:
    if any(_is_title(rows[:end], rows[end:], list(gaps) == [end]) for end in range(1, min(len(rows) - 1, 5))):
        title = " ".join(rows[0]).strip()[:80]
        raise InputError(f"{path} seems to start with a title: {title!r}. Start it with '# '. {otherwise}")


def _is_title(top: Cells, rows: Cells, is_set_apart: bool) -> bool:
    """Words above numbers are. So is what never recurs, if it is set apart, worded as a title, or alone in that."""
    above, below = (Counter(filter(None, chain.from_iterable(part))) for part in (top, rows))
    if all(map(_NUMBER.fullmatch, below)):
        return not _NUMBER.fullmatch(top[-1][0])
    is_worded = _TITLE.search(top[0][0]) and not any(map(_TITLE.search, below))
    is_alone = len(rows) >= 20 and len(below) > 5 and 1 not in below.values()
    is_unlike = is_set_apart or (above.total() == 1 and (is_worded or is_alone))
    return bool(is_unlike) and above.keys().isdisjoint(below) and _repeats([*below.elements()])


def _odd_column(rows: Cells, fewest: int) -> int | None:
    """The number of a column that is unlike the rest. `fewest` rows are needed where all cells are alike in form."""
    rows = [list(filter(None, row)) for row in rows]
    if len(rows) < 2 or not all(rows) or max(map(len, rows)) < 2:
        return None
    shapes = Counter(map(_shape, chain.from_iterable(rows)))
    coded = (at + 1 for at in range(min(*map(len, rows), 10)) if _is_coded([row[at] for row in rows], at, shapes))
    return next(coded, 1 if len(rows) >= fewest and _leads_with_ids(rows) else None)


def _is_coded(column: Sequence[str], at: int, every_shape: Counter[str]) -> bool:
    """Whether a column holds numbers, dates or codes such as T100, in a form that few other cells have."""
    shapes = set(map(_shape, column))
    alike = sum(every_shape[shape] for shape in shapes) - len(column)
    if shapes != _coded(column) or len(shapes) > 2 or 4 * alike >= every_shape.total() - len(column):
        return False
    if re.search(r"[^\W\d]", "".join(shapes)):  # Unlike an item such as age=30, an id keeps its rows together.
        return not at and "=" not in column[0] and 1 < len(set(column)) == len(list(groupby(column)))
    return not at or len(column) >= 3


def _leads_with_ids(rows: Cells) -> bool:
    """Whether the first cells count the rows or their items, are sorted in a table, or are all different."""
    first, others = [row[0] for row in rows], [cell for row in rows for cell in row[1:]]
    is_unique = len(set(first) - set(others)) == len(rows) >= 20
    if not all(map(str.isdecimal, first)):
        return is_unique and _repeats(others)
    steps = [int(below) - int(above) for above, below in pairwise(first)]
    is_sorted = len(rows) >= 20 and min(steps) >= 0 and len(set(first)) > 5 and len(set(map(len, rows))) == 1
    is_count = len(set(first)) > 1 and all(int(row[0]) == len(row) - 1 for row in rows)
    return is_count or ((is_unique or is_sorted or set(steps) == {1}) and _repeats(others))


def _is_heading(cell: str) -> bool:
    return bool(_HEADING.fullmatch(column_key(cell)))


def _numbered_stem(cells: Sequence[str]) -> str | None:
    """What Item 1, Item 2 and so on have in common, if the cells hold the start of such a run."""
    runs = ((_stem(one), one, other) for one, other in pairwise(cells))
    return next((stem for stem, *pair in runs if pair in ([f"{stem}0", f"{stem}1"], [f"{stem}1", f"{stem}2"])), None)


def _stem(cell: str) -> str:
    return cell.rstrip("0123456789")


@lru_cache(1 << 12)
def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _coded(cells: Sequence[str]) -> set[str]:
    """The shapes of the cells that hold digits."""
    return {shape for shape in map(_shape, cells) if "0" in shape}


def _column(rows: Cells, at: int) -> list[str]:
    return [row[at] for row in rows if row[at : at + 1] not in ([], [""])] or [""]


def _repeats(cells: Sequence[str]) -> bool:
    return 4 * len(set(cells)) <= 3 * len(cells)
