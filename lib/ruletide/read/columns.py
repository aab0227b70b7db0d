"""The columns of an input whose files may differ, and each file's rows brought under them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError, require
from ruletide.read.arrays import as_mask
from ruletide.read.files import InputFile
from ruletide.read.names import as_text
from ruletide.read.request import CELLS, FILE, ITEMS, LINE, Request, column_key, find_columns
from ruletide.read.shapes import check_wide
from ruletide.read.types import (
    ENCODED_TEXT,
    TEXT_LIST,
    Types,
    common_type,
    conform,
    is_encoded,
    plain_type,
    text_if_unseen,
)

# What R, pandas and databases write in the cells that a short row leaves over.
_PADDING = pa.array(["", "NA", "nan", "NaN", "None", "NULL", "null", r"\N"])


@dataclass(frozen=True)
class InputColumns:
    requested: Types = field(default_factory=dict)  # under the names that the user typed
    available: Types = field(default_factory=dict)  # under the files' own names
    extra: Types = field(default_factory=dict)  # read for --where alone
    encoded: Types = field(default_factory=dict)  # requested texts that stay in dictionaries, if they come so
    nominal: frozenset[str] = frozenset()  # the keys of those that a file declares to hold categories

    @classmethod
    def of(cls, schemas: Sequence[tuple[InputFile, pa.Schema]], request: Request) -> "InputColumns":
        requested: Types = dict.fromkeys(request.columns, pa.null())
        available: Types = {}
        nominal: frozenset[str] = frozenset()
        for file, schema in schemas:
            titles = schema.names + _from_folders(file, schema.names)
            types = [*map(plain_type, schema.types), *[pa.string()] * (len(titles) - len(schema))]
            if request.is_baskets and schema.names != [ITEMS, LINE]:
                raise InputError(
                    f"Say which columns of {file.path} hold the items, with --items, --record and --item, --text, "
                    f"--one-hot, --wide or --attributes. Its columns are: {', '.join(titles[:40])}."
                )
            names = [*request.columns, *[ITEMS, LINE] * request.is_baskets]
            found = {name: types[at] for name, at in zip(names, find_columns(names, titles, file.path), strict=True)}
            if request.takes_all_columns:
                own = request.item_positions(titles if request.layout == "attributes" else schema.names)
                _refuse_namesakes([titles[at] for at in own if request.layout == "attributes"], file.path)
                found |= {titles[at]: types[at] for at in own}
            nominal |= {column_key(one.name) for one in schema if pa.types.is_dictionary(one.type)}
            _widen(requested, found, file.path)
            _widen(available, dict(zip(titles, types, strict=True)), None)
            if request.layout == "wide" and request.has_header:
                check_wide([titles[at] for at in request.item_positions(schema.names)], file.path)
        find_columns(request.ignore, list(available), schemas[0][0].path)
        require(FILE not in requested, f"The column name {FILE!r} is reserved. Rename that column.")
        requested |= {CELLS: TEXT_LIST} if request.layout == "wide" else {}
        requested, available = (
            {name: text_if_unseen(kind) for name, kind in own.items()} for own in (requested, available)
        )
        return cls(requested, available, nominal=nominal)

    @property
    def types(self) -> Types:
        return self.extra | self.requested

    @property
    def names(self) -> list[str]:
        return [name for name in self.types if name != CELLS]

    def reading(self, titles: Iterable[str]) -> "InputColumns":
        return replace(self, extra={title: self.available[title] for title in titles})

    def encoding(self, request: Request) -> "InputColumns":
        """With items and labels as dictionaries, so that each name is handled once however many rows hold it."""
        plain, kind = (TEXT_LIST, pa.list_(ENCODED_TEXT)) if request.list_column else (pa.string(), ENCODED_TEXT)
        cells = [name for name in self.requested if request.layout == "attributes" and name not in request.columns]
        names = [
            name for name in (*request.name_columns, *cells) if self.requested[name] == plain and name not in self.extra
        ]
        return replace(self, encoded=dict.fromkeys(names, kind))

    def select(self, file: InputFile, number: int, titles: Sequence[str], request: Request) -> "Projection":
        # A table's partition columns are in its schema, but not in its files.
        given = set(map(column_key, file.partition if file.in_table else _from_folders(file, titles)))
        names = [name for name in self.names if column_key(name) not in given]
        items = request.item_positions(titles)
        if request.takes_all_columns:
            # A file may lack an item's column, since none of its records hold that item, but it may not bring one.
            known, present = set(map(column_key, self.names)), set(map(column_key, titles))
            for title in (titles[at] for at in items if column_key(titles[at]) not in known):
                raise InputError(
                    f"{file.path} has a column {title!r} that other files lack. Give all the same columns."
                )
            names = [name for name in names if name in request.columns or column_key(name) in present]
        positions = find_columns(names, titles, file.path) + (items if request.layout == "wide" else [])
        # With no column at all there would be no count of rows.
        cells = len(positions) - len(names)
        return Projection(file, number, names, positions or [0], cells, self.types, self.encoded, request.time_zone)


@dataclass(frozen=True)
class Projection:
    """What is read of one file. `positions` are those of `names`, then those of a wide row's `cells` cells."""

    file: InputFile
    number: int
    names: list[str]
    positions: list[int]
    cells: int
    types: Types
    encoded: Types
    time_zone: str | None

    def conform(self, table: pa.Table) -> Iterator[pa.RecordBatch]:
        for batch in table.to_batches():
            read = dict(zip(self.names, batch.columns, strict=False))
            if CELLS in self.types:
                read[CELLS] = _side_by_side(batch.columns[len(self.names) :][: self.cells], len(batch))
            columns = [
                read[name] if name in read and read[name].type == kind else self._conformed(name, read, len(batch))
                for name, kind in self.types.items()
            ]
            yield pa.record_batch([*columns, np.full(len(batch), self.number, np.int32)], [*self.types, FILE])

    def _conformed(self, name: str, read: Mapping[str, pa.Array], rows: int) -> pa.Array:
        """A column that the file lacks comes from its folders, or is null."""
        given = (value for own, value in self.file.partition.items() if column_key(own) == column_key(name))
        values = read[name] if name in read else pa.repeat(next(given, None), rows)
        kind = self.encoded[name] if name in self.encoded and is_encoded(values.type) else self.types[name]
        try:
            return conform(values, kind, self.time_zone)
        except pa.ArrowException as error:
            raise InputError(f"Column {name!r} of {self.file.path} does not fit the others: {error}") from None


def _refuse_namesakes(titles: Sequence[str], path: str) -> None:
    """Across files, titles that differ by case or spacing alone are one column."""
    first: dict[str, str] = {}
    for title in titles:
        twin = first.setdefault(column_key(title), title)
        require(twin == title, f"The columns {twin!r} and {title!r} of {path} count as one name. Rename one of them.")


def _from_folders(file: InputFile, titles: Sequence[str]) -> list[str]:
    """A file's own column wins over a folder of that name."""
    own = set(map(column_key, titles))
    return [name for name in file.partition if column_key(name) not in own]


def _side_by_side(columns: Sequence[pa.Array], size: int) -> pa.ListArray:
    """Each row's filled cells as one list."""
    require(columns, "--wide found no item columns: every column is named by another option.")
    rows, cells = [], []
    for column in columns:
        if pa.types.is_list(column.type):
            rows.append(pc.list_parent_indices(column).to_numpy())
            cells.append(as_text(column.flatten()))
        elif column.null_count < size:  # Most cells of the later columns are empty.
            rows.append(np.flatnonzero(as_mask(column.is_valid())))
            cells.append(as_text(column.drop_null()))
    row, texts = np.concatenate([np.empty(0, int), *rows]), pa.concat_arrays([_PADDING[:0], *cells])
    filled = np.flatnonzero(as_mask(pc.and_not(texts.is_valid(), pc.is_in(pc.utf8_trim_whitespace(texts), _PADDING))))
    filled = filled[np.argsort(row[filled], kind="stable")]
    starts = np.searchsorted(row[filled], np.arange(size + 1)).astype(np.int32)
    return pa.ListArray.from_arrays(starts, texts.take(filled))


def _widen(types: Types, more: Types, path: str | None) -> None:
    """Make `types` hold another file's values too. Without a path to blame, a clash is left for the reader to find."""
    spelled = {column_key(name): name for name in types}
    for name, kind in more.items():
        name = name if name in types else spelled.get(column_key(name), name)
        if (known := types.setdefault(name, kind)) != kind:
            common = common_type(known, kind)
            require(common or not path, f"Column {name!r} is {kind} in {path} but {known} in the files before it.")
            types[name] = common or known
