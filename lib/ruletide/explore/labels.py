"""Items and rules under their readable names."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from ruletide.errors import InputError, unknown
from ruletide.store.folder import ResultFolder
from ruletide.store.rule import Rule

AND = " + "


def side_labels(row: dict[str, Any], side: str) -> list[str]:
    """The names on one side of a row of rules/; an item with no label stands for itself."""
    return list(map(_readable, row[side], row.get(f"{side}_label") or [None] * len(row[side])))


def _readable(item: str, label: str | None) -> str:
    return (label or "").strip() or item


def rule_text(antecedent: Iterable[str], consequent: Iterable[str]) -> str:
    return f"{AND.join(antecedent)} → {AND.join(consequent)}"


class ItemNames:
    """The items of a result, with their labels."""

    def __init__(self, folder: ResultFolder) -> None:
        self._folder = folder

    @cached_property
    def _labels(self) -> dict[str, str]:
        items = self._folder.read("items", ["item", "label"])
        latest = items.group_by("item", use_threads=False).aggregate([("label", "last")]).to_pydict()
        return {item: _readable(item, label) for item, label in zip(latest["item"], latest["label_last"], strict=True)}

    def label(self, item: str) -> str:
        return self._labels.get(item, item)

    def describe(self, rule: Rule) -> str:
        return rule_text(*(map(self.label, side) for side in rule))

    def find(self, name: str) -> str:
        """The item that has this name, or else this label."""
        if name in self._labels:
            return name
        labelled = [item for item, label in self._labels.items() if label == name.strip()]
        if len(labelled) > 1:
            raise InputError(f"{name!r} is the label of several items. Name one of them: {', '.join(labelled)}.")
        if not labelled:
            known = dict.fromkeys([*self._labels.values(), *self._labels])
            raise unknown("item", name, known, str(self._folder.location))
        return labelled[0]
