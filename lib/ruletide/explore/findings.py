"""A discovery's findings in plain words, for the terminal and the report alike."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.explore.choice import RowChoice
from ruletide.explore.contents import ALL, Contents, Selection
from ruletide.explore.filtering import RowFilter
from ruletide.explore.grids import amount, text
from ruletide.explore.labels import AND
from ruletide.explore.layouts import OTHERS, PREVIOUS, RowValues, bundled, pair_name, rule_name
from ruletide.explore.rows import of_whole_bundles

# Of each table, the best rows are looked at, and a few of those are told.
LOOKED_AT, TOLD, MEMBERS_TOLD = 200, 6, 8
# The first bundles are always told, and the links within them would only say the same again.
BUNDLES_SEEN = 3
BEYOND_CHANCE = "value_beyond_chance"


class Finding(NamedTuple):
    subject: str
    evidence: str = ""
    members: Sequence[str] = ()  # of a bundle, for a reader with less room


class Topic(NamedTuple):
    table: str
    title: str
    meaning: str
    total: int | None  # unless another topic has told it
    findings: list[Finding]

    @property
    def heading(self) -> str:
        return self.title if self.total is None else f"{self.title} ({self.total:,})"


class Overview(NamedTuple):
    title: str
    topics: list[Topic]  # those that have findings
    absent: str  # a sentence about the others
    unit: Selection


def overview_of(contents: Contents, selection: Selection, category: object = None) -> Overview:
    """Of the latest complete period and its largest group, unless `selection` names others."""
    unit = contents.largest(selection)
    reader = _Reader(contents, unit, RowChoice(category=category))
    topics = [reader.bundles(), reader.links()]
    if not contents.folder.manifest["settings"].get("attributes"):
        topics.append(reader.substitutes())
    if contents.folder.has("contrasts") and unit.period in contents.complete[1:]:
        topics.append(reader.changes())
    if contents.folder.has("contrasts") and contents.by:
        topics.append(reader.differences(selection._replace(period=unit.period)))
    found = [topic for topic in [*topics[:2], reader.money(), *topics[2:]] if topic.findings]
    title = _title(contents, selection, unit, category)
    return Overview(title, found, _absent(topics, contents.folder.manifest["settings"]), unit)


def nothing_found(settings: dict[str, Any]) -> str:
    return "Nothing was found: no items go together or avoid each other more than chance explains. " + (
        "Broad categories meet in most records anyway. Try a finer --level, or pair their items with --across."
        if settings.get("level")
        else "More records, longer periods or broader items (--level) can show weaker patterns."
    )


def record_noun(settings: dict[str, Any]) -> str:
    """What an example is the id or the number of."""
    if settings.get("record"):
        return text(" / ".join(settings["record"]))
    has_rows = any(settings.get(layout) for layout in ("items", "text", "one_hot", "wide", "attributes"))
    return "row" if has_rows else "line"


def abridged(members: Sequence[str], count: int) -> list[str]:
    return [*members[:count], *[f"{len(members) - count:,} more"] * (count < len(members))]


class _Reader:
    def __init__(self, contents: Contents, unit: Selection, choice: RowChoice) -> None:
        self._contents, self._unit, self._choice = contents, unit, choice
        self._members = contents.folder.read("bundles", where=unit.where).sort_by("bundle")
        self._bundle_of = dict(zip(*self._members.select(["item", "bundle"]).to_pydict().values(), strict=True))
        self._members = of_whole_bundles(contents, self._members, RowFilter(contents, "bundles", choice))
        self._bundles = self._members["bundle"].unique().to_pylist()
        self._links = self._read("links", unit.where)

    def bundles(self) -> Topic:
        rows = self._members.filter(pc.field("bundle").isin(pa.array(self._bundles[:TOLD], pa.int64()))).to_pylist()
        findings = [_bundle(list(map(text, row["members"]))) for row in bundled(rows, self._contents.by)]
        return Topic("bundles", "Bundles", "sets of items that go together", len(self._bundles), findings)

    def links(self) -> Topic:
        told = self._told(self._links, seen=self._bundles[:BUNDLES_SEEN])
        findings = [Finding(text(pair_name(row)), self._link_evidence(row)) for row in told]
        meaning = "pairs that are together far more often than by chance"
        return Topic("links", "Links", meaning, len(self._links), findings)

    def money(self) -> Topic:
        told = self._told(self._links, BEYOND_CHANCE) if BEYOND_CHANCE in self._links.column_names else []
        findings = [Finding(text(pair_name(row)), _worth(row)) for row in told if row[BEYOND_CHANCE] is not None]
        return Topic("links", "Where the money is", "the links with the most worth beyond chance", None, findings)

    def substitutes(self) -> Topic:
        rows = self._read("substitutes", self._unit.where)
        findings = [Finding(text(pair_name(row, " ↔ ")), _together(row)) for row in self._told(rows)]
        meaning = "they keep the same company, and avoid each other"
        return Topic("substitutes", "Substitutes", meaning, len(rows), findings)

    def changes(self) -> Topic:
        return self._contrasts("Changes", "how often the first item comes with the second", PREVIOUS, self._unit)

    def differences(self, groups: Selection) -> Topic:
        return self._contrasts("Differences", "where the first item comes with the second more or less", OTHERS, groups)

    def _contrasts(self, title: str, meaning: str, against: str, selection: Selection) -> Topic:
        where = selection.where & (pc.field("against") == against) & pc.field("explained_by").is_null()
        rows = self._read("contrasts", where)
        findings = [Finding(text(rule_name(row)), self._movement(row)) for row in self._told(rows, "score")]
        return Topic("contrasts", title, meaning, len(rows), findings)

    def _read(self, table: str, where: pc.Expression) -> pa.Table:
        return RowFilter(self._contents, table, self._choice).kept(self._contents.folder.read(table, where=where))

    def _told(self, rows: pa.Table, largest: str | None = None, seen: Iterable[Hashable] = ()) -> list[RowValues]:
        """A few of the best: by the column `largest`, and then by rank, of which each group has its own."""
        order = [(largest, "descending")] * bool(largest) + [
            (name, "ascending") for name in ("rank", *self._contents.by)
        ]
        return _varied(rows.take(pc.sort_indices(rows, order)[:LOOKED_AT]).to_pylist(), self._families, seen)

    def _families(self, row: RowValues) -> set[Hashable]:
        """To a reader, the items of one bundle are much the same thing."""
        return {self._bundle_of.get(item, item) for item in _pair(row)}

    def _link_evidence(self, row: RowValues) -> str:
        parts = [_together(row)]
        if row.get("value") is not None:
            parts.append(f"worth {amount(row['value'])}")
        if row["examples"]:
            parts.append(f"e.g. {record_noun(self._contents.folder.manifest['settings'])} {text(row['examples'][0])}")
        return "; ".join(parts)

    def _movement(self, row: RowValues) -> str:
        def share(count: int, of: int) -> str:
            return f"{count / of:.0%} ({count:,} of {of:,})" if of else "none"

        here = share(row["count"], row["antecedent_count"])
        there = share(row["other_count"], row["other_antecedent_count"])
        if row["against"] == OTHERS:
            group = ", ".join(text(row[column]) for column in self._contents.by)
            return f"{here} in {group}, against {there} elsewhere"
        return f"{'up' if row['change'] > 0 else 'down'} to {here}, from {there} in {text(row['other_period'])}"


def _varied(
    rows: list[RowValues], about: Callable[[RowValues], set[Hashable]], seen: Iterable[Hashable]
) -> list[RowValues]:
    """The best row, and then each time the best of those whose items were told least. No pair is told twice."""
    times, left = Counter(seen), [(row, about(row), _pair(row)) for row in rows]
    told: list[RowValues] = []
    while left and len(told) < TOLD:
        row, topics, pair = min(left, key=lambda each: max(map(times.__getitem__, each[1]))) if told else left[0]
        told.append(row)
        times.update(topics)
        left = [each for each in left if each[2] != pair]
    return told


def _bundle(members: list[str]) -> Finding:
    return Finding(
        AND.join(members if len(members) <= MEMBERS_TOLD + 1 else abridged(members, MEMBERS_TOLD)), members=members
    )


def _pair(row: RowValues) -> set[str]:
    return {row["item"], row["other"]} if "item" in row else {*row["antecedent"], *row["consequent"]}


def _worth(row: RowValues) -> str:
    return f"worth {amount(row['value'])}, of which {amount(row[BEYOND_CHANCE])} is beyond chance"


def _together(row: RowValues) -> str:
    seen = {0: "never together", 1: "together once"}.get(row["count"], f"together {row['count']:,} times")
    return f"{seen}, {amount(row['expected'])} expected"


def _title(contents: Contents, selection: Selection, unit: Selection, category: object) -> str:
    scope = []
    if unit.period in contents.incomplete:
        scope.append(f"{unit.period} (partial)")
    elif unit.period is not None and contents.periods != [ALL]:
        is_latest = len(contents.periods) > 1 and unit.period == contents.newest_first[0]
        scope.append(unit.period + " (latest complete period)" * is_latest)
    if unit.group:
        groups = len(contents.sizes(selection._replace(period=unit.period)))
        scope.append(", ".join(value for _, value in unit.group) + f" (largest of {groups:,} groups)" * (groups > 1))
    if category is not None:
        scope.append(f"category {category}")
    records = sum(contents.sizes(unit))
    size = f"{records:,} record{'s' * (records != 1)}"
    return text(f"Findings for {', '.join(scope)}: {size}" if scope else f"Findings in {size}")


def _absent(topics: list[Topic], settings: dict[str, Any]) -> str:
    names = [topic.title.lower() for topic in topics if not topic.findings]
    if len(names) == len(topics):
        return nothing_found(settings)
    listed = " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
    return f"No {listed} stand out from chance." if names else ""
