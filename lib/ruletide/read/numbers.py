"""Numbers as people write them, with marks for thousands and decimals."""

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.errors import require
from ruletide.read.names import as_text

NUMBER_HINT = "Write it like 1234.5"
# What follows the first digits in 1,234.5 and 1,234,567, in 1.234,5 and in 1 234,5, with the mark to drop.
_GROUPED = {r"((,\d{3})+\.\d+|(,\d{3}){2,})": ",", r"(\.\d{3})+,\d+": r"\.", r"([\pZ']\d{3})+([.,]\d+)?": r"[\pZ']"}
MISSING = pa.array(["", "na", "n/a", "#n/a", "nan", "null", "none", "-", r"\n"])


def parse_numbers(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Text as doubles, and a mask of the values that are neither a number nor a usual way to write none."""
    encoded = pc.dictionary_encode(texts)
    plain = pc.utf8_lower(pc.utf8_trim_whitespace(encoded.dictionary))
    spelled = plain = pc.replace_substring(plain, "−", "-")
    if pc.match_substring_regex(plain, r"[,\pZ']").true_count:
        for pattern, thousands in _GROUPED.items():
            is_grouped = pc.match_substring_regex(plain, rf"^[-+]?[1-9]\d?\d?{pattern}$")
            plain = pc.if_else(is_grouped, pc.replace_substring_regex(plain, thousands, ""), plain)
        # A decimal comma, unless it could part thousands as in 1,234.
        could_be_either = pc.match_substring_regex(plain, r"^[-+]?[1-9]\d?\d?,\d{3}$")
        plain = pc.if_else(could_be_either, plain, pc.replace_substring(plain, ",", "."))
    is_number = pc.match_substring_regex(plain, r"^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$")
    numbers = pc.if_else(is_number, plain, None).cast(pa.float64())
    unreadable = pc.invert(pc.or_(is_number, pc.is_in(spelled, MISSING)))
    return numbers.take(encoded.indices), pc.fill_null(unreadable.take(encoded.indices), False)


def as_amounts(values: pa.Array, column: str) -> tuple[pa.Array, pa.Array]:
    """Doubles, and a mask of the values that are no number. Text may have a currency's sign."""
    kind = values.type.value_type if pa.types.is_dictionary(values.type) else values.type
    if pa.types.is_integer(kind) or kind == pa.float64():
        return values.cast(pa.float64(), safe=False), pa.repeat(False, len(values))
    # Decimals and short floats go by way of text, which gives the double that a CSV of them would.
    is_readable = any(test(kind) for test in (pa.types.is_string, pa.types.is_decimal, pa.types.is_floating))
    require(is_readable or kind == pa.null(), f"--value needs numbers, and the column {column!r} holds {values.type}.")
    texts = as_text(values).dictionary_encode()
    numbers, unreadable = parse_numbers(pc.replace_substring_regex(texts.dictionary, r"\pZ*\p{Sc}\pZ*", ""))
    return numbers.take(texts.indices), unreadable.take(texts.indices).fill_null(False)
