"""Items and rules under their readable names."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError, listing, require, unknown
from ruletide.schema import SIDES, item_columns
from ruletide.store.folder import ResultFolder
from ruletide.store.rule import Rule

AND = " + "


def side_labels(row: dict[str, Any], side: str) -> list[str]:
    """The names in one of a row's columns of items; an item with no label stands for itself."""
    if not isinstance(row[side], list):
        return [] if row[side] is None else [readable(row[side], row.get(f"{side}_label"))]
    return list(map(readable, row[side], row.get(f"{side}_label") or [None] * len(row[side])))


def readable(item: str, label: str | None) -> str:
    return (label or "").strip() or item


def rule_text(antecedent: Iterable[str], consequent: Iterable[str]) -> str:
    return f"{AND.join(antecedent)} → {AND.join(consequent)}"


def as_one_text(name: str, column: pa.Array) -> pa.Array:
    """For a spreadsheet, in which a list is one cell."""
    if not pa.types.is_list(column.type):
        return column
    return pc.binary_join(mapped_lists(column, lambda items: items.fill_null("")), ", " if name == "examples" else AND)


def mapped_lists(lists: pa.ListArray, change: Callable[[pa.Array], pa.Array]) -> pa.ListArray:
    """The same lists, of what `change` makes of their elements."""
    offsets = pc.subtract(lists.offsets, lists.offsets[0])
    elements = lists.values[lists.offsets[0].as_py() : lists.offsets[-1].as_py()]
    return pa.ListArray.from_arrays(offsets, change(elements), mask=lists.is_null())


class ItemNames:
    """The items of a result, with their labels."""

    def __init__(self, folder: ResultFolder) -> None:
        self._folder = folder

    @cached_property
    def _uses(self) -> pa.Table:
        """Each item with its label in each period. A folder of recommendations has them only in its rows."""
        if self._folder.has("items"):
            return self._folder.read("items", ["item", "label"])
        rows, pieces = self._folder.read("recommendations"), []
        for name in item_columns("recommendations"):
            label = f"{name}_label" if f"{name}_label" in rows.column_names else name
            pieces.append(pa.table({"item": flattened(rows[name]), "label": flattened(rows[label])}))
        return pa.concat_tables(pieces)

    @cached_property
    def _labels(self) -> dict[str, str]:
        """The latest of each item that has one."""
        labelled = self._uses.filter(pc.field("label").is_valid())
        latest = labelled.group_by("item", use_threads=False).aggregate([("label", "last")]).to_pydict()
        return {item: readable(item, label) for item, label in zip(latest["item"], latest["label_last"], strict=True)}

    def label(self, item: str) -> str:
        return self._labels.get(item, item)

    def describe(self, rule: Rule) -> str:
        return rule_text(*(map(self.label, side) for side in rule))

    def with_labels(self, rules: pa.Table) -> pa.Table:
        """For a table that stores none beside its rules."""
        items, labels = (pa.array(each, pa.string()) for each in (self._labels, self._labels.values()))

        def labelled(own: pa.Array) -> pa.Array:
            return pc.coalesce(labels.take(pc.index_in(own, items)), own)

        for side in SIDES if self._labels else ():
            rules = rules.append_column(f"{side}_label", mapped_lists(rules[side].combine_chunks(), labelled))
        return rules

    def find(self, name: str) -> str:
        """The one item that has this name, or else this label."""
        found = self._called(name)
        found = [item for item in found if self.label(item) == name.strip()] or found
        if len(found) > 1:
            raise InputError(f"{name!r} is the label of several items. Name one of them: {', '.join(found)}.")
        if not found:
            raise self._unknown(name)
        return found[0]

    def search(self, text: str) -> list[str]:
        """The items that have this name or label, or else all in whose name or label it stands, in any case."""
        require(text.strip(), "An item is searched for by its name, its label or a part of them, and none was given.")
        in_name, in_label = (pc.match_substring(pc.field(name), text, ignore_case=True) for name in ("item", "label"))
        if found := self._called(text) or self._where(in_name | in_label):
            return found
        raise self._unknown(text)

    @cached_property
    def categories(self) -> dict[str, dict[str, str]]:
        """For each column of the item table that sorts items into kinds, each item's category."""
        columns: dict[str, dict[str, str]] = {}
        for row in self._folder.read("categories").to_pylist() if self._folder.has("categories") else ():
            columns.setdefault(row["item_column"], {})[row["item"]] = row["item_category"]
        return columns

    def in_category(self, asked: str) -> list[str]:
        """`asked` is a category's name, in any letter case, or COLUMN=NAME."""
        require(self.categories, f"{self._folder.location} has no categories. Mine with --item-table or --across.")
        kinds = [(column, name) for column, own in self.categories.items() for name in sorted(set(own.values()))]
        found = [kind for kind in kinds if asked in (kind[1], "=".join(kind))]
        found = found or [kind for kind in kinds if asked.casefold() == kind[1].casefold()]
        if not found:
            raise unknown("category", asked, dict.fromkeys(name for _, name in kinds), str(self._folder.location))
        require(len(found) == 1, f"Several categories are {asked!r}. Name one: {listing(map('='.join, found))}.")
        [(column, name)] = found
        return [item for item, category in self.categories[column].items() if category == name]

    def _called(self, name: str) -> list[str]:
        item, label = pc.field("item"), pc.utf8_trim_whitespace(pc.field("label"))
        # Items that share a label are stored as LABEL (id).
        told_apart = pc.starts_with(label, f"{name.strip()} (") & (
            pc.utf8_slice_codeunits(label, len(name.strip()) + 2, -1) == item
        )
        return self._where(item == name) or self._where((label == name.strip()) | told_apart)

    def _where(self, condition: pc.Expression) -> list[str]:
        return sorted(self._uses.filter(condition)["item"].unique().to_pylist())

    def _unknown(self, name: str) -> InputError:
        known = dict.fromkeys([*self._labels.values(), *self._uses["item"].unique().to_pylist()])
        return unknown("item", name, known, str(self._folder.location))


def flattened(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.list_flatten(column) if pa.types.is_list(column.type) else column
