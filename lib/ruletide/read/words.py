"""The words of running text, by Unicode's word boundaries (UAX #29), in folded case."""

import string
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from ruletide.read.arrays import as_mask, either, kept_in_lists, matching
from ruletide.read.names import UNSPACED, as_text, normalised
from ruletide.read.types import TEXT_LIST

# Unicode would part a script without spaces letter by letter. A run of it is rather a name amid other text.
_UNSPACED_RUN = regex.compile(rf"([{UNSPACED}&&[\p{{L}}\p{{M}}]]+)", regex.VERSION1)
_BOUNDARY = regex.compile(r"\b", regex.WORD | regex.VERSION1)
_ONE_WORD = r"^([a-z\d]+|\d+([.,]\d+)+)$"
_SPELLINGS = str.maketrans({"’": "'", "\xad": None})  # a curly apostrophe, and a soft hyphen


@dataclass(frozen=True)
class WordFinder:
    left_out: tuple[str, ...] = ()

    def find(self, texts: pa.Array) -> pa.ListArray:
        """The words of each text, in order and with repeats. White space always parts words, so Arrow cuts there."""
        pieces = pc.utf8_split_whitespace(as_text(texts).fill_null(""))
        distinct = pieces.flatten().dictionary_encode()
        found = self._kept(_words_in(distinct.dictionary)).take(distinct.indices)
        return pa.ListArray.from_arrays(found.offsets.take(pieces.offsets), found.values)

    def _kept(self, words: pa.ListArray) -> pa.ListArray:
        kept = kept_in_lists(words, ~as_mask(pc.is_in(words.values, pa.array(self.left_out, pa.string()))))
        return pa.ListArray.from_arrays(kept.offsets, kept.values.dictionary_encode())


def _words_in(pieces: pa.Array) -> pa.ListArray:
    """Most pieces are one plain word or number with some punctuation around it. Only the others pass through Python."""
    trimmed = pc.ascii_trim(normalised(pieces, fold_case=True), string.punctuation)
    return either(
        trimmed,
        matching(trimmed, _ONE_WORD),
        lambda plain: pa.ListArray.from_arrays(np.arange(len(plain) + 1, dtype=np.int32), plain),
        lambda others: pa.array(map(_split, others.to_pylist()), TEXT_LIST),
    )


def _split(piece: str) -> list[str]:
    runs = _UNSPACED_RUN.split(piece.translate(_SPELLINGS))
    segments = (each for at, run in enumerate(runs) for each in ([run] if at % 2 else _BOUNDARY.split(run)))
    return [each.strip("_").removesuffix("'s") for each in segments if any(map(str.isalnum, each))]
