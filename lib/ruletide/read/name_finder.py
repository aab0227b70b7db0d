"""Finding the names of a vocabulary in running text."""

import hashlib
import re
import threading
import unicodedata
from collections.abc import Mapping
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.read.arrays import matching
from ruletide.read.names import UNSPACED, as_text, clean_names, normalised, text_buffers

_SEARCH_BYTES = 4 << 20  # bounds the list of matches


class NameFinder:
    """Finds names leftmost and longest first, as whole words in scripts that are written with spaces."""

    def __init__(self, vocabulary: Mapping[str, str], fold_case: bool) -> None:
        spellings = _searchable(clean_names(pa.array(list(vocabulary), pa.string()), False), fold_case)
        items = clean_names(pa.array(list(vocabulary.values()), pa.string()), fold_case)
        usable = pc.and_(spellings.is_valid(), items.is_valid())
        self._spellings, self._items = spellings.filter(usable), items.filter(usable)
        self._fold_case = fold_case
        self._digest = hashlib.sha256(b"".join(part.tobytes() for part in text_buffers(self._spellings))).digest()

    def find(self, texts: pa.Array) -> pa.ListArray:
        """The items named in each text, in order and with repeats. A null text names none."""
        if isinstance(texts, pa.ChunkedArray):
            texts = texts.combine_chunks()
        offsets, content = text_buffers(_searchable(pc.fill_null(as_text(texts), ""), self._fold_case))
        names, starts = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        cuts = np.unique(np.append(np.searchsorted(offsets, np.arange(0, offsets[-1], _SEARCH_BYTES)), len(texts)))
        for first, last in pairwise(cuts if len(self._spellings) else ()):
            edges = offsets[first : last + 1]
            name, start = self._automaton().search(content[edges[0] : edges[-1]], edges - edges[0])
            names.append(name)
            starts.append(start + edges[0])
        found_before = np.searchsorted(np.concatenate(starts), offsets).astype(np.int32)
        return pa.ListArray.from_arrays(found_before, self._items.take(np.concatenate(names)))

    def _automaton(self) -> "_Automaton":
        # Each task unpickles its own finder, but a worker process serves many tasks.
        with _building:
            if self._digest not in _automata:
                _automata.clear()
                _automata[self._digest] = _Automaton(self._spellings)
            return _automata[self._digest]


class _Automaton:
    def __init__(self, spellings: pa.Array) -> None:
        from ahocorasick_rs import BytesAhoCorasick, Implementation

        patterns = spellings.cast(pa.binary()).to_pylist()
        self.matcher = BytesAhoCorasick(patterns, implementation=Implementation.ContiguousNFA)
        self.starts_word, self.ends_word = ~matching(spellings, f"^{UNSPACED}"), ~matching(spellings, f"{UNSPACED}$")
        self.rank = pc.rank(pc.binary_length(spellings), "descending").to_numpy().astype(np.int64) - 1

    def search(self, content: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which names occur in texts laid end to end between `edges`, and where they start."""
        # All matches, since one that fails the word test must not hide a shorter one.
        matches = self.matcher.find_matches_as_indexes(content.tobytes(), overlapping=True)
        name, start, end = np.fromiter(chain.from_iterable(matches), np.int64, 3 * len(matches)).reshape(-1, 3).T
        row = np.searchsorted(edges, start, "right") - 1
        joins_left = self.starts_word[name] & (start > edges[row]) & _in_spaced_word(content, start - 1)
        joins_right = self.ends_word[name] & (end < edges[row + 1]) & _in_spaced_word(content, end)
        whole = np.flatnonzero((end <= edges[row + 1]) & ~joins_left & ~joins_right)
        whole = whole[np.argsort(start[whole] * len(self.rank) + self.rank[name[whole]], kind="stable")]
        chosen = whole[_leftmost_longest(start[whole], end[whole])]
        return name[chosen], start[chosen]


_automata: dict[bytes, _Automaton] = {}
_building = threading.Lock()


def _leftmost_longest(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Which matches to keep, given them by start and then longest first."""
    keep = np.ones(len(start), bool)
    keep[1:] = start[1:] >= np.maximum.accumulate(end)[:-1]
    # Those overlap nothing before them. The few others depend on what was kept.
    reach = np.maximum.accumulate(np.where(keep, end, 0))
    taken = 0
    for at in np.flatnonzero(~keep & (start >= reach)).tolist():
        if start[at] >= taken:
            keep[at], taken = True, end[at]
    return keep


def _in_spaced_word(content: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Whether the UTF-8 character over each position is a letter, digit or accent of a script with spaces."""
    positions = positions.clip(0, len(content) - 1)
    for _ in range(3):
        positions = positions - (content[positions] & 0xC0 == 0x80)
    lead = content[positions]
    length = 1 + (lead >= 0xC0).astype(int) + (lead >= 0xE0) + (lead >= 0xF0)
    packed = sum(
        (content.take(positions + byte, mode="clip").astype(np.int64) * (byte < length)) << (8 * byte)
        for byte in range(4)
    )
    distinct, inverse = np.unique(packed, return_inverse=True)
    characters = [code.to_bytes(4, "little").decode()[0] for code in distinct.tolist()]
    flags = [unicodedata.category(one)[0] in "LMN" and not re.match(UNSPACED, one) for one in characters]
    return np.array(flags, bool)[inverse]


def _searchable(texts: pa.Array, fold_case: bool) -> pa.Array:
    """A name may be broken across lines, so every run of white space becomes one space."""
    texts = normalised(texts, fold_case)
    content = text_buffers(texts)[1]
    is_space = content == ord(" ")
    if (content < ord(" ")).any() or (is_space[:-1] & is_space[1:]).any():
        return pc.replace_substring_regex(texts, r"\s\s+|[\t\r\n]", " ")
    return texts
