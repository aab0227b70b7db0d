"""Items and rules under their readable names."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError, require, unknown
from ruletide.explore.keys import SIDES
from ruletide.schema import item_columns
from ruletide.store.folder import ResultFolder
from ruletide.store.rule import Rule

AND = " + "
ROWS_AT_ONCE = 5000


def side_labels(row: dict[str, Any], side: str) -> list[str]:
    """The names in one of a row's columns of items; an item with no label stands for itself."""
    if not isinstance(row[side], list):
        return [] if row[side] is None else [readable(row[side], row.get(f"{side}_label"))]
    return list(map(readable, row[side], row.get(f"{side}_label") or [None] * len(row[side])))


def readable(item: str, label: str | None) -> str:
    return (label or "").strip() or item


def rule_text(antecedent: Iterable[str], consequent: Iterable[str]) -> str:
    return f"{AND.join(antecedent)} → {AND.join(consequent)}"


def flat_rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    """Rows for a spreadsheet, in which a list is one text."""

    def flat(name: str, column: pa.Array) -> list[Any]:
        if not pa.types.is_list(column.type):
            return column.to_pylist()
        joint = ", " if name == "examples" else AND
        return [None if each is None else joint.join(item or "" for item in each) for each in column.to_pylist()]

    for batch in table.to_batches(ROWS_AT_ONCE):
        yield from zip(*map(flat, batch.schema.names, batch.columns), strict=True)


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
        for side in SIDES if self._labels else ():
            lists = rules[side].combine_chunks()
            found = pc.coalesce(labels.take(pc.index_in(lists.values, items)), lists.values)
            rules = rules.append_column(f"{side}_label", pa.ListArray.from_arrays(lists.offsets, found))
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
