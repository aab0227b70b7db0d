"""Files of any format seen as one table: which columns it has, and each file's rows under those columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from ruletide.errors import InputError
from ruletide.inputs.baskets import BASKET_TYPES, read_baskets
from ruletide.inputs.delimited import DelimitedFile
from ruletide.inputs.files import InputFile, partition_values
from ruletide.inputs.header import table_titles
from ruletide.inputs.json_lines import JsonLinesFile
from ruletide.inputs.parquet import ParquetFile, conform
from ruletide.inputs.reading import Block, Reading
from ruletide.inputs.request import Request, column_key, find_columns, other_columns

Types = dict[str, pa.DataType]
_HEAD_CHARACTERS = 1 << 18


@dataclass(frozen=True)
class Columns:
    requested: Types  # under the names that the user typed
    available: Types  # under the files' own names


def survey(files: Iterable[tuple[InputFile, Reading]], request: Request) -> Columns:
    """Look at the start of the files, and fail if one lacks a requested column."""
    requested: Types = dict.fromkeys(request.columns, pa.null())
    available: Types = {}
    has_seen_text = False
    for file, reading in files:
        # All CSV columns are text, so one header tells the types. The others are checked as they are read.
        if file.format == "csv" and has_seen_text and not request.every_column:
            continue
        own = _own_types(file, reading, request)
        if not own:
            continue
        has_seen_text |= file.format == "csv"
        own |= dict.fromkeys(partition_values(file.path), pa.string())
        titles = list(own)
        positions = find_columns(request.columns, titles, file.path)
        found = {name: own[titles[at]] for name, at in zip(request.columns, positions, strict=True)}
        if request.baskets:
            found |= BASKET_TYPES
        elif request.every_column:
            others = other_columns(titles, [*request.columns, *partition_values(file.path)])
            found |= {title: own[title] for title in others}
        _widen(requested, found, file.path)
        _widen(available, own, None)
    if request.baskets:
        requested |= BASKET_TYPES
    return Columns(_settled(requested), _settled(available or requested))


def read_file(file: InputFile, reading: Reading, types: Types, request: Request) -> Iterator[pa.RecordBatch]:
    """The rows of a file, with exactly the given columns and types."""
    from_path = {column_key(name): value for name, value in partition_values(file.path).items()}
    names = [name for name in types if column_key(name) not in from_path]
    tables: Iterator[pa.Table]
    if request.baskets:
        tables = (table.select(names) for table in read_baskets(reading, request.item_separator))
    else:
        opened = _open(file, reading, request, request.columns if request.every_column else names)
        if not opened.titles:
            return
        if request.every_column:
            names = _one_hot_names(names, opened.titles, [*types, *from_path], request, file.path)
        positions = find_columns(names, opened.titles, file.path)
        tables = opened.read(positions or [0])  # With no column at all there would be no count of rows.
    for table in tables:
        for batch in table.to_batches():
            read = dict(zip(names, batch.columns, strict=False))
            columns = []
            for name, kind in types.items():
                if name not in read:
                    read[name] = pa.repeat(pa.scalar(from_path.get(column_key(name)), pa.string()), len(batch))
                try:
                    columns.append(conform(read[name], kind))
                except pa.ArrowException as error:
                    raise InputError(f"Column {name!r} of {file.path} does not fit the other files: {error}") from None
            yield pa.record_batch(columns, names=list(types))


def _open(
    file: InputFile, reading: Reading, request: Request, names: Sequence[str], block: int | None = None
) -> ParquetFile | DelimitedFile | JsonLinesFile:
    if file.format == "parquet":
        return ParquetFile(reading)
    from_path = set(map(column_key, partition_values(file.path)))
    names = [name for name in names if column_key(name) not in from_path]
    if file.format == "jsonl":
        return JsonLinesFile(reading, names, request.every_column)
    return DelimitedFile(reading, names, block)


def _own_types(file: InputFile, reading: Reading, request: Request) -> Types:
    if request.baskets and file.format == "csv":
        head = next(reading.blocks(_HEAD_CHARACTERS), Block(1, "")).text
        if not request.item_separator and (titles := table_titles(head)):
            raise InputError(f"{no_layout_error(file.path, titles)} If each line is a basket, pass --item-separator.")
        return dict(BASKET_TYPES)
    opened = _open(file, reading, request, request.columns, _HEAD_CHARACTERS)
    if request.baskets and opened.titles:
        raise no_layout_error(file.path, opened.titles)
    return dict(zip(opened.titles, opened.types(), strict=True))


def no_layout_error(place: str, titles: Sequence[str]) -> InputError:
    return InputError(
        f"Say which columns of {place} hold the items, with --items, --record and --item, --text or --one-hot. "
        f"Its columns are: {', '.join(titles[:40])}."
    )


def _one_hot_names(names: list[str], titles: list[str], known: list[str], request: Request, path: str) -> list[str]:
    """A file may lack an item's column, since none of its records hold that item, but it may not bring a new one."""
    if extra := other_columns(titles, known):
        raise InputError(f"{path} has a column {extra[0]!r} that other files lack. Give all files the same columns.")
    present = set(map(column_key, titles))
    return [name for name in names if name in request.columns or column_key(name) in present]


def _widen(types: Types, more: Mapping[str, pa.DataType], path: str | None) -> None:
    """Make `types` hold another file's values too. Without a path to blame, a clash is left for the reader to find."""
    spelled = {column_key(name): name for name in types}
    for name, kind in more.items():
        name = name if name in types else spelled.get(column_key(name), name)
        known = types.setdefault(name, kind)
        if known != kind:
            types[name] = _common_type(known, kind) or known
            if path and not _common_type(known, kind):
                raise InputError(f"Column {name!r} is {kind} in {path} but {known} in the files before it.")


def _common_type(one: pa.DataType, other: pa.DataType) -> pa.DataType | None:
    try:
        schemas = [pa.schema([("column", kind)]) for kind in (one, other)]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        if pa.types.is_list(one) and pa.types.is_list(other):
            return pa.list_(pa.string())
        return None if pa.types.is_nested(one) or pa.types.is_nested(other) else pa.string()


def _settled(types: Types) -> Types:
    """Columns in which no value was seen are text."""
    text = {pa.null(): pa.string(), pa.list_(pa.null()): pa.list_(pa.string())}
    return {name: text.get(kind, kind) for name, kind in types.items()}
