"""The words of running text, by Unicode's word boundaries (UAX #29), in folded case."""

import string
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from ruletide.read.names import UNSPACED, as_text, normalised

# Unicode would part a script without spaces letter by letter. A run of it is rather a name amid other text.
_UNSPACED_RUN = regex.compile(rf"([{UNSPACED.pattern}&&[\p{{L}}\p{{M}}]]+)", regex.VERSION1)
_BOUNDARY = regex.compile(r"\b", regex.WORD | regex.VERSION1)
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
        is_kept = pc.invert(pc.is_in(words.values, pa.array(self.left_out, pa.string())))
        kept_before = np.append(0, np.cumsum(is_kept.to_numpy(zero_copy_only=False))).astype(np.int32)
        return pa.ListArray.from_arrays(kept_before[words.offsets], words.values.filter(is_kept).dictionary_encode())


def _words_in(pieces: pa.Array) -> pa.ListArray:
    """Most pieces are one plain word with some punctuation around it. Only the others pass through Python."""
    trimmed = pc.ascii_trim(normalised(pieces, fold_case=True), string.punctuation)
    is_plain = pc.ascii_is_alnum(trimmed).to_numpy(zero_copy_only=False)
    plain = pa.ListArray.from_arrays(np.arange(is_plain.sum() + 1, dtype=np.int32), trimmed.filter(is_plain))
    others = pa.array(map(_split, trimmed.filter(~is_plain).to_pylist()), plain.type)
    return pa.concat_arrays([plain, others]).take(np.argsort(np.argsort(~is_plain, kind="stable")))


def _split(piece: str) -> list[str]:
    runs = _UNSPACED_RUN.split(piece.translate(_SPELLINGS))
    segments = (each for at, run in enumerate(runs) for each in ([run] if at % 2 else _BOUNDARY.split(run)))
    return [each.strip("_").removesuffix("'s") for each in segments if any(map(str.isalnum, each))]
