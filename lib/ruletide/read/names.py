"""Names: one spelling for each."""

import unicodedata
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import InputError

# The scripts that are written without spaces: Thai, Lao, Tibetan, Myanmar, Khmer, kana and the Han characters.
UNSPACED = "[\u0e00-\u109f\u1780-\u17ff\u2e80-\u312f\u3190-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"


def clean_names(values: pa.Array, fold_case: bool) -> pa.Array:
    """Any column of single values as text: trimmed, in NFC, and null where empty."""
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if pa.types.is_dictionary(values.type):
        return clean_names(values.dictionary, fold_case).take(values.indices)
    if pa.types.is_integer(values.type):
        return as_text(values)
    if _are_trimmed_ascii(texts := as_text(values)):
        return pc.ascii_lower(texts) if fold_case else texts
    names = pc.utf8_trim_whitespace(normalised(texts, fold_case))
    is_empty = pc.equal(names, "")
    return pc.if_else(is_empty, None, names) if is_empty.true_count else names


def _are_trimmed_ascii(texts: pa.Array) -> bool:
    """Most names are, and their bytes show it much sooner than Arrow cleans them."""
    starts, characters = text_buffers(texts)
    if not len(texts) or characters.max(initial=0) > 127 or (starts[1:] == starts[:-1]).any():
        return False
    return bool(min(characters.take(starts[:-1]).min(), characters.take(starts[1:] - 1).min()) > ord(" "))


def recoded(values: pa.Array, change: Callable[[pa.Array], pa.Array]) -> pa.DictionaryArray:
    """`change` applied to each distinct value once. The dictionary has no null and no repeat."""
    encoded = values if pa.types.is_dictionary(values.type) else values.dictionary_encode()
    changed = change(encoded.dictionary).dictionary_encode()
    is_one_to_one = len(changed.dictionary) == len(changed)
    indices = encoded.indices if is_one_to_one else changed.indices.take(encoded.indices)
    return pa.DictionaryArray.from_arrays(indices, changed.dictionary, safe=False)


def normal_form(text: str) -> str:
    """One spelling for texts that look the same: composed, and with no invisible kinds of space."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\u200b", "").replace("\ufeff", "")


def as_text(values: pa.Array) -> pa.Array:
    try:
        if not pa.types.is_floating(values.type):
            return values.cast(pa.string())
        # pandas turns a column of ids into floats as soon as one is missing.
        wide = values.cast(pa.float64())
        is_whole = pc.and_(pc.equal(pc.floor(wide), wide), pc.less(pc.abs(wide), 2.0**63))
        whole = pc.if_else(is_whole, wide, None).cast(pa.int64(), safe=False).cast(pa.string())
        return pc.coalesce(whole, pc.if_else(pc.is_nan(wide), None, values.cast(pa.string())))
    except pa.ArrowException:
        raise InputError(f"Expected names or numbers, but a column holds {values.type}. Choose another.") from None


def normalised(texts: pa.Array, fold_case: bool) -> pa.Array:
    if fold_case:
        texts = pc.ascii_lower(texts)
    is_other = pc.invert(pc.fill_null(pc.string_is_ascii(texts), True))
    if not is_other.true_count:
        return texts
    # Arrow has no case folding, and not every version of its utf8_normalize composes.
    distinct = pc.dictionary_encode(texts.filter(is_other))
    spelled = distinct.dictionary.to_pylist()
    normal = [normal_form(text.casefold() if fold_case else text) for text in spelled]
    if normal == spelled:
        return texts
    return pc.replace_with_mask(texts, is_other, pa.array(normal, pa.string()).take(distinct.indices))


def text_buffers(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The offsets, from 0, and the bytes of a string array."""
    if not len(texts):
        return np.zeros(1, np.int32), np.empty(0, np.uint8)
    _, offsets, content = texts.buffers()
    edges = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return edges - edges[0], np.frombuffer(content or b"", np.uint8)[edges[0] : edges[-1]]
