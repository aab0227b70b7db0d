"""The options on items: from settings to a `Shaping`, and from what it met in the rows to refusals and notes."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError, listing, require, unknown
from ruletide.jobs.categories import categories_table, category_columns
from ruletide.jobs.reports import twins_among
from ruletide.jobs.summary import counted
from ruletide.read.formula import Formula
from ruletide.read.frames import DATAFRAME
from ruletide.read.item_file import ItemFile
from ruletide.read.names import clean_names
from ruletide.read.request import MissingColumnError, Request, column_key
from ruletide.records.item_table import ItemTable
from ruletide.records.layout import Layout
from ruletide.records.shaping import Shaping
from ruletide.records.sightings import Sightings
from ruletide.settings import InputSettings, MineSettings


class ItemOptions:
    """`aliases` has other names for items, such as their numbers in an SPMF file."""

    def __init__(self, settings: InputSettings, aliases: Mapping[str, str]) -> None:
        self._settings, self._aliases = settings, aliases
        self._skipped, self._not_in_table = 0, dict[str, str]()
        self._categories: dict[str, dict[str, str]] = {}
        level, across, value = settings.level, getattr(settings, "across", None), getattr(settings, "value", None)
        formula = Formula.parse(value) if value else None
        table = self._read_table(across, formula.columns if formula else ()) if settings.item_table else None
        self._is_label_in_table = bool(table and settings.label in table.texts)
        label = settings.label if self._is_label_in_table else None
        self.shaping = Shaping(
            table,
            None if label and level and not _names_categories(table, label, level) else label,
            level,
            across,
            formula,
            self._excluded(table),
            settings.max_record_size,
            settings.skip_bad_rows,
        )

    def applied_to(self, layout: Layout) -> Layout:
        return replace(layout, label=None if self._is_label_in_table else layout.label, shaping=self.shaping)

    def explained(self, error: InputError) -> InputError:
        """A column that the input lacks may have been meant for the table's."""
        if isinstance(error, MissingColumnError) and error.column in self._not_in_table:
            return InputError(f"{self._not_in_table[error.column]} {error}")
        return error

    def _read_table(self, across: str | None, amounts: Sequence[str]) -> ItemTable:
        settings, place = self._settings, str(self._settings.item_table)
        frame = getattr(settings.item_table, "frame", None)
        require(frame is not None or place != DATAFRAME, "The item table was a DataFrame. Give it again as item_table.")
        texts = list(dict.fromkeys(filter(None, (settings.level, across, settings.label))))
        request = Request(sheet=settings.item_sheet, encoding=settings.encoding, skip_bad_rows=settings.skip_bad_rows)
        file = ItemFile(place, frame, request, [*texts, *amounts, *filter(None, [settings.item_key or settings.item])])
        key = self._key_of(file, [*texts, *amounts])
        for column in (*texts, *amounts):
            may_be_inputs = settings.item or (settings.items and column not in (settings.level, across))
            if not file.has(column):
                self._not_in_table[column] = str(unknown("column", column, file.titles, f"the item table {place}"))
                require(may_be_inputs, self._not_in_table[column])
        texts, amounts = list(filter(file.has, texts)), list(filter(file.has, amounts))
        rows = file.read(list(dict.fromkeys([key, *texts, *amounts])))
        require(len(rows), f"The item table {place} has no rows below its header.")
        self._skipped = file.skipped.total()
        columns = {name: rows[name].combine_chunks() for name in rows.column_names}
        self._categories = self._read_categories(file, key, amounts)
        return ItemTable.of(
            place,
            key,
            self._as_items(columns[key]),
            {name: columns[name] for name in texts},
            {name: columns[name] for name in amounts},
            may_differ={settings.label or ""} - {settings.level, across, *amounts},
        )

    def _read_categories(self, file: ItemFile, key: str, amounts: Sequence[str]) -> dict[str, dict[str, str]]:
        """Of what is mined, which under --level is the categories of that column."""
        settings, mined = self._settings, self._settings.level or key
        taken = [column_key(name) for name in (key, mined, settings.label, *amounts) if name]
        others = [title for title in dict.fromkeys(file.titles) if column_key(title) not in taken]
        if not (isinstance(settings, MineSettings) and others and file.has(mined)):
            return {}
        columns = {}
        for rows in file.read_optional(mined, others):
            names, values = (column.combine_chunks() for column in rows.columns)
            items = clean_names(names, settings.fold_case) if settings.level else self._as_items(names)
            columns[rows.column_names[1]] = items, values
        return category_columns(columns)

    def _key_of(self, file: ItemFile, used: Sequence[str]) -> str:
        """Where the input has no column of single items, any name will do for the table's."""
        settings = self._settings
        if named := settings.item_key or settings.item:
            require(
                file.has(named),
                f"The item table {settings.item_table} has no column {named!r} to join on. Name the one that holds the "
                f"items with --item-key. Its columns are: {listing(file.titles, 40)}.",
            )
            return named
        unused = [title for title in file.titles if column_key(title) not in map(column_key, used)]
        return next(filter(file.has, filter(None, [settings.items, "item"])), (unused or file.titles)[0])

    def _as_items(self, names: pa.Array) -> pa.Array:
        names = clean_names(names, False)
        aliases, items = (pa.array(list(own), pa.string()) for own in (self._aliases, self._aliases.values()))
        return clean_names(pc.coalesce(items.take(pc.index_in(names, aliases)), names), self._settings.fold_case)

    def _excluded(self, table: ItemTable | None) -> dict[str, list[str]]:
        settings, excluded = self._settings, defaultdict(list)
        given = pa.array(settings.exclude, pa.string())
        cleaned = clean_names(given, settings.fold_case)
        for names in (cleaned, self._as_items(given)):
            for name, value in zip(names.to_pylist(), settings.exclude, strict=True):
                excluded[name or ""].append(value)
        if table and settings.exclude and settings.label in table.texts:
            places = pc.index_in(clean_names(table.texts[settings.label], settings.fold_case), cleaned, skip_nulls=True)
            items = table.items.filter(places.is_valid()).to_pylist()
            for item, place in zip(items, places.drop_null().to_pylist(), strict=True):
                excluded[item].append(settings.exclude[place])
        return dict(excluded)

    def check(self, seen: Sightings) -> None:
        """For the whole of an input that is to be mined."""
        table, level = self.shaping.table, self.shaping.level
        if table and seen.lacking and not seen.joined:
            raise InputError(
                f"The item table {table.place} has none of the input's items, such as {_some(sorted(seen.lacking))}. "
                f"Its column {table.key!r} has {_some(table.items[:3].to_pylist()) or 'nothing'}. "
                "Name the column that holds the items with --item-key."
            )
        if level and len(seen.levels) < 2:
            found = f"only one category, {_some([*seen.levels])}" if seen.levels else "no category"
            raise InputError(f"--level {level} gives the items {found}, and a rule needs two. Choose another column.")
        if self.shaping.across:
            categories = set(map(_category_of(seen, self.shaping).get, (name for name, _ in seen.sides)))
            cause = "no item a category" if None in categories else f"all items one category, {_some([*categories])}"
            require(len(categories) != 1, f"--across {self.shaping.across} gives {cause}. Choose another column.")

    def across(self, seen: Sightings) -> pa.Table | None:
        """For `Query.across`."""
        if not self.shaping.across:
            return None
        category_of = _category_of(seen, self.shaping)
        schema = pa.schema({"item": pa.string(), "category": pa.string()})
        return pa.table([list(category_of), list(category_of.values())], schema=schema)

    @property
    def has_categories(self) -> bool:
        return bool(self._categories or self.shaping.across)

    def categories(self, read_all: Callable[[], Sightings]) -> pa.Table:
        """The column of --across leads."""
        shaping, across = self.shaping, self.shaping.across
        if not across:
            return categories_table(self._categories)
        if shaping.table and not (shaping.level or shaping.category_columns):
            pairs = zip(shaping.table.items.to_pylist(), shaping.table.texts[across].to_pylist(), strict=True)
            category_of = {item: category for item, category in pairs if category}
        else:
            category_of = _category_of(read_all(), shaping)
        others = {name: own for name, own in self._categories.items() if column_key(name) != column_key(across)}
        return categories_table({across: category_of} | others)

    def content(self, read_all: Callable[[], Sightings]) -> list:
        """What could change a period's files, beside the settings and its own rows."""
        shaping = self.shaping
        content: list = [shaping.table and shaping.table.digest(), sorted(shaping.excluded)]
        if shaping.across and (shaping.level or shaping.category_columns):
            # Where its own rows give something no category, those of another period may.
            category_of = _category_of(seen := read_all(), shaping)
            content += sorted((name, category_of[name]) for name, own in seen.sides if not own and name in category_of)
        return content

    def notes(self, seen: Sightings, is_whole: bool) -> list[str]:
        """`is_whole` if all of an input that is to be mined was read."""
        settings, shaping = self._settings, self.shaping
        notes = self._notes_on_table(shaping.table, seen) if shaping.table else []
        if settings.label and shaping.level and not shaping.table_label:
            notes.append(f"--label {settings.label} names items, so the categories of --level go by their own names.")
        if is_whole and (idle := [value for value in dict.fromkeys(settings.exclude) if value not in seen.excluded]):
            notes.append(f"--exclude matched no item for {_some(idle, 20)}. Check the spelling and the letter case.")
        category_of = _category_of(seen, shaping)
        if twins := twins_among(pa.array(sorted(set(category_of.values())), pa.string())):
            notes.append(
                f"Some values of {shaping.across} look alike, such as {_some(twins)}. They count as different."
            )
        if alone := {name for name, _ in seen.sides}.difference(category_of):
            notes.append(f"{shaping.across} is empty for {counted(len(alone), 'item')}, which may pair with any other.")
        if seen.negative:
            notes.append(
                f"--value is negative {counted(seen.negative, 'time')}, as for returns. Those items still count, "
                "and lower the sums. To leave them out, use --where."
            )
        if seen.unvalued:
            notes.append(f"--value is empty {counted(seen.unvalued, 'time')}. Those items count, and are worth 0.")
        return notes

    def _notes_on_table(self, table: ItemTable, seen: Sightings) -> list[str]:
        unused = "nothing, as none of --label, --level, --across and --value names a column of it"
        gave = listing(dict.fromkeys([*table.texts, *table.amounts, *self._categories])) or unused
        sentences = [f"The item table, joined on {table.key}, gave {gave}."]
        if seen.lacking:
            sentences.append(f"It lacks {counted(len(seen.lacking), 'item')}: {_some(sorted(seen.lacking))}.")
        if table.repeats:
            repeats = counted(table.repeats, "repeated key") + " once --fold-case applies" * self._settings.fold_case
            sentences.append(f"It has {repeats}, merged into one row for each item.")
        if rows := table.keyless + self._skipped:
            sentences.append(f"Passed over, as malformed or with no {table.key}: {counted(rows, 'row')}.")
        return [" ".join(sentences)]


def _names_categories(table: ItemTable | None, label: str, level: str) -> bool:
    return bool(table and level in table.texts and not table.tells_apart(label, within=level))


def _category_of(seen: Sightings, shaping: Shaping) -> dict[str, str]:
    category_of: dict[str, str] = {}
    for name, category in sorted((name, category) for name, category in seen.sides if category):
        if category_of.setdefault(name, category) != category:
            raise InputError(
                f"--across needs one {shaping.across} for each {shaping.level or 'item'}, but {name!r} has both "
                f"{category_of[name]!r} and {category!r}. Choose another column, or settle it in an --item-table."
            )
    return category_of


def _some(names: Sequence[str | None], most: int = 3) -> str:
    return listing(map(repr, names), most)
