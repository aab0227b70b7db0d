"""From what a column holds to how it is read: as words, as numbers, in ranges, or not at all."""

import re
from dataclasses import dataclass, replace

import pyarrow as pa

from ruletide.errors import require
from ruletide.read.names import as_text
from ruletide.records.attributes.attribute import Attribute
from ruletide.records.attributes.cells import Trait
from ruletide.records.attributes.facts import FEW, NO_AMOUNT, NO_NUMBER, NO_VALUE, NOT_AVAILABLE, ColumnFacts
from ruletide.records.attributes.histogram import Histogram
from ruletide.records.attributes.ranges import Ranges

NEARLY_ALL = 0.9
# In fewer rows, any column may happen to be the same or different throughout.
FEWEST_ROWS = 10
MOST_STRAY_WORDS = 0.01

# The last word of a title, where whole numbers are names; and also where they are, if they never repeat.
_NAMES = re.compile(r"(\b(id|code|zip|postcode|zipcode|key|sku|nr)|(user|customer|order|row|item|product)id)$")
_UNIQUE_NAMES = re.compile(
    r"\b(no|num|number|index|row(names?)?|record|case|ref|serial|phone|account|customer|client|user|member"
    r"|respondent|order|ticket|invoice|timestamp|ts|epoch|at|created|updated|date)$|^$"
)
_AMOUNTS = re.compile(r"\b(age|amount|price|cost|income|salary|score|value|total|size|weight|height|spend|per|x)\b")


@dataclass(frozen=True)
class ColumnOptions:
    """What the user, or the file's own header, has said of one column."""

    bins: int
    edges: list[float] | None = None
    is_discrete: bool = False  # then every value is an item
    is_nominal: bool = False  # declared so, which only means that its numbers are names
    keeps_constant: bool = False
    is_first: bool = False


def choose(title: str, facts: ColumnFacts, options: ColumnOptions) -> Attribute | None:
    """None for a column with nothing in it."""
    numbers = facts.numbers
    if options.edges is None and not (facts.words or numbers.total or facts.marks.keys() - {*NO_VALUE, *NOT_AVAILABLE}):
        return None
    is_numeric = _is_numeric(facts)
    if options.edges is not None:
        require(numbers.total or not facts.words, f"--edges cannot cut {title!r}, which holds no numbers.")
        is_whole = numbers.is_whole and all(edge.is_integer() for edge in options.edges)
        attribute = Attribute(title, "ranges", edges=options.edges, is_whole=is_whole)
    elif not options.is_discrete and _is_unique(title, facts, numbers if is_numeric else None, options):
        return Attribute(title, "unique")
    elif is_numeric and _is_quantity(title, numbers, options):
        edges, points, is_whole = Ranges.cut(numbers, options.bins)
        attribute = Attribute(title, "ranges", edges=list(edges), points=list(points), is_whole=is_whole)
    else:
        attribute = Attribute(title, "numbers" if is_numeric and Trait.UNIT not in facts.traits else "words")
    blanks = _blanks(attribute.kind, facts, options)
    return replace(
        attribute,
        blanks=blanks,
        blanks_met=sorted(facts.marks.keys() & blanks),
        constant=None if options.keeps_constant else _constant(attribute, facts),
        comma_is_decimal=facts.comma_is_decimal,
        has_doubtful_commas=Trait.DOUBTFUL_COMMA in facts.traits,
    )


def _is_numeric(facts: ColumnFacts) -> bool:
    has_few_words = len(facts.first_words) <= FEW or facts.words <= MOST_STRAY_WORDS * facts.numbers.total
    return bool(facts.numbers.total) and has_few_words and Trait.CODE not in facts.traits


def _is_quantity(title: str, numbers: Histogram, options: ColumnOptions) -> bool:
    """A scale's few numbers repeat. Those of a small table's ages do not."""
    is_name = options.is_discrete or options.is_nominal or (numbers.is_whole and _NAMES.search(_in_words(title)))
    return not is_name and len(numbers.lows) > max(options.bins, min(FEW, numbers.total // 2))


def _is_unique(title: str, facts: ColumnFacts, numbers: Histogram | None, options: ColumnOptions) -> bool:
    """Amounts differ in every row too, so numbers must also look like ids."""
    filled, words = facts.words + facts.numbers.total, _in_words(title)
    if facts.distinct < NEARLY_ALL * filled or filled < (3 if words.endswith(" id") or words == "id" else FEWEST_ROWS):
        return False
    if numbers is None:
        return True
    counts_rows = options.is_first and numbers.highs[-1] - numbers.lows[0] < 2 * filled
    may_be_ids = (counts_rows or _UNIQUE_NAMES.search(words)) and not _AMOUNTS.search(words)
    return numbers.is_whole and bool(may_be_ids or _NAMES.search(words))


def _in_words(title: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title))).lower()


def _blanks(kind: str, facts: ColumnFacts, options: ColumnOptions) -> list[str]:
    """Among abbreviations such as EU or ZA, NA is North America or Namibia."""
    if kind != "words":
        return [*NO_VALUE, *NOT_AVAILABLE, *NO_NUMBER, *NO_AMOUNT * (kind == "ranges")]
    if options.is_discrete or options.is_nominal:
        return [*NO_VALUE]
    is_abbreviated = facts.words and Trait.NO_ABBREVIATION not in facts.traits
    return [blank for blank in (*NO_VALUE, *NOT_AVAILABLE) if not (blank == "NA" and is_abbreviated)]


def _constant(attribute: Attribute, facts: ColumnFacts) -> str | None:
    if facts.distinct != 1 or facts.rows < FEWEST_ROWS:
        return None
    if attribute.kind == "numbers" and facts.numbers.total == facts.rows:
        return as_text(pa.array(facts.numbers.lows))[0].as_py()
    return min(facts.first_words) if facts.words == facts.rows else None
