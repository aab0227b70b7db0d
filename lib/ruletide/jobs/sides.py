"""`--antecedents`, `--consequents` and `--target`: the items that each side of a rule may hold."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import partial

import pyarrow as pa

from ruletide.errors import InputError, listing, require
from ruletide.miners.miner import Note
from ruletide.miners.query import Query
from ruletide.read.side_files import read_items
from ruletide.records.units import UnitChunk
from ruletide.records.watching import Match, Watch
from ruletide.runners.runner import Flow, Message
from ruletide.settings import InputSettings, spelled

_OPTIONS = ("antecedents", "consequents")


def list_files(settings: InputSettings) -> list[str]:
    return [value for option in _OPTIONS for value in getattr(settings, option, ()) if _is_list_file(value)]


def _is_list_file(value: str) -> bool:
    """Anything else is an item. So is the address of a web page."""
    is_named_so = re.fullmatch(r"(?!https?:)(\w{2,}:/.*|[^=]*\.(txt|csv|tsv))", value)
    return bool(is_named_so) or os.path.isfile(os.path.expanduser(value))


class RuleSide:
    def __init__(self, option: str, values: Sequence[str], encoding: str, clean: Callable[[list[str]], list]) -> None:
        self.option, self.files = spelled(option), list(filter(_is_list_file, values))
        self.listed = clean([item for file in self.files for item in read_items(file, encoding)])
        # tea,jam may be two items or one. A comma with a space after it is a part of a name.
        typed = (value for value in values if value not in self.files)
        self.typed = {value: clean([value, *re.split(r",(?=\S)", value)]) for value in typed}

    @property
    def names(self) -> list[str]:
        return [*self.listed, *self.typed_names]

    @property
    def typed_names(self) -> list[str]:
        return list(dict.fromkeys(name for own in self.typed.values() for name in own if name))

    def items(self, matches: set[Match]) -> set[str]:
        listed, typed = set(self.listed), set(self.typed_names)
        return {item for name, item in matches if name in typed or (name == item and name in listed)}

    def unmatched(self, matches: set[Match]) -> list[str]:
        met = {name for name, _ in matches}
        typed = [part for whole, *parts in self.typed.values() if whole not in met for part in parts]
        return [name for name in dict.fromkeys([*typed, *self.listed]) if name and name not in met]


class Sides:
    """`clean` spells names as the input's items are."""

    def __init__(self, settings: InputSettings, clean: Callable[[Iterable[str]], pa.Array]) -> None:
        self._fold_case = settings.fold_case
        self.given = {
            option: RuleSide(option, values, settings.encoding, lambda names: clean(names).to_pylist())
            for option in _OPTIONS
            if (values := getattr(settings, option, None))
        }
        target = getattr(settings, "target", None)
        self._target = clean([target])[0].as_py() if target else None

    def content(self) -> list:
        return [self.given[option].names if option in self.given else None for option in _OPTIONS]

    def watch(self) -> Watch | None:
        if not (self.given or self._target):
            return None
        listed = [name for side in self.given.values() for name in side.listed if name]
        typed = [name for side in self.given.values() for name in side.typed_names]
        typed += [self._target] if self._target else []
        return Watch(pa.array(listed, pa.string()), pa.array(typed, pa.string()), self._fold_case)

    def narrowed(self, query: Query, matches: set[Match]) -> Query:
        """A row has one value of the target, so with that on the right, none is on the left."""
        allowed = {option: side.items(matches) for option, side in self.given.items()}
        if self._target:
            values = self._target_values(matches)
            allowed["consequents"] = values & allowed.get("consequents", values)
        return replace(query, **{option: pa.array(sorted(own), pa.string()) for option, own in allowed.items()})

    def check(self, matches: set[Match], chunks: Flow[UnitChunk]) -> None:
        """For the whole input. A file may well list items that it lacks."""
        for side in self.given.values():
            if side.typed and not side.items(matches):
                value = next(iter(side.typed))
                nearest = _nearest(value, chunks.map(partial(_near_names, value)).collect().of(str))
                hint = f"Did you mean {nearest[0]!r}?" if nearest else "For several items, repeat the option."
                raise InputError(f"{side.option} {value!r} is neither a file nor an item of the input. {hint}")
        if self._target and (right := self.given.get("consequents")):
            values = self._target_values(matches)
            cause = f"--consequents names no value of --target {self._target}"
            require(values & right.items(matches), f"{cause}. Choose from: {listing(map(repr, sorted(values)), 20)}.")

    def notes(self, matches: set[Match]) -> list[str]:
        return [
            f"{side.option} matched no item for {listing(map(repr, idle))}. Check the spelling and the letter case."
            for side in self.given.values()
            if (idle := side.unmatched(matches))
        ]

    def _target_values(self, matches: set[Match]) -> set[str]:
        return {item for name, item in matches if name == self._target}


def _near_names(value: str, chunks: Iterator[Message[UnitChunk]]) -> Iterator[Note]:
    names: set[str] = set()
    for _, (_, chunk), _ in chunks:
        labels = chunk.inventory.labels
        names.update(chunk.inventory.names.to_pylist(), () if labels is None else labels["label"].to_pylist())
    return map(Note, _nearest(value, names))


def _nearest(value: str, names: Iterable[str]) -> list[str]:
    by_key = {name.casefold(): name for name in sorted(names)}
    return [by_key[key] for key in get_close_matches(value.casefold(), by_key, 1)]
