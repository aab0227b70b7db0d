"""Risers and Fallers: the rules of each group whose confidence moved the most."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.analysis.causes import EXPLANATIONS
from ruletide.analysis.spans import Series, find_spans
from ruletide.explore.contents import Contents, Selection
from ruletide.explore.histories import listings, read_histories, read_item_counts
from ruletide.explore.keys import as_text, rule_key
from ruletide.schema import SIDES

LISTED = 6
# Without this bound, the variants of one product would fill the list.
RULES_AN_ITEM = 2
DIRECTIONS = ("rising", "falling")
OF_CONFIDENCE = pc.field("measure") == "confidence"

Mover = dict[str, Any]


def trend_tallies(contents: Contents, selection: Selection) -> pa.Table | None:
    """How many of each group's followed rules have each trend and status."""
    if not contents.folder.has("trends"):
        return None
    keys = [*contents.by, "trend", "status"]
    rows = contents.folder.read("trends", keys, selection.in_group & OF_CONFIDENCE)
    return rows.group_by(keys).aggregate([([], "count_all")]).rename_columns([*keys, "rules"])


def movers(contents: Contents, selection: Selection) -> pa.Table | None:
    """For each group and estimator, among the rules that it lists in any period."""
    if not contents.folder.has("trends"):
        return None
    moves = selection.in_group & OF_CONFIDENCE & pc.field("trend").isin(DIRECTIONS)
    rules = contents.folder.read_few("trends", [*contents.by, *SIDES, "trend"], moves)
    if not len(rules):
        return None
    rules = rules.take(pc.sort_indices(rule_key(rules.column, contents.by)))
    listed_by, rows = listings(contents, rules, selection.in_group), []
    for found in _borne_out(contents, selection, rules):
        for ranking, trend in product(selection.rankings or contents.rankings, DIRECTIONS):
            own = [mover for row, mover in found.items() if listed_by[ranking][row] and mover["trend"] == trend]
            rows += [mover | {"ranking": ranking, "borne_out": len(own)} for mover in _varied(own)]
    return contents.items.with_labels(pa.Table.from_pylist(rows)) if rows else None


def _borne_out(contents: Contents, selection: Selection, rules: pa.Table) -> Iterator[dict[int, Mover]]:
    """Each group's movers by their row in `rules`, in the order of contrasts: first those with no simpler cause."""
    histories = read_histories(contents, rules, selection.in_group)
    rises = pc.equal(rules["trend"], "rising").to_numpy()
    for group, rows in _rows_by_group(contents, rules).items():
        own, records = rules.select([*SIDES, "trend"]).take(rows), _complete_records(contents, group)
        periods, columns = list(records), list(map(contents.periods.index, records))
        both, antecedent = (
            np.nan_to_num(counts[np.ix_(rows, columns)]).astype(np.int64)
            for counts in (histories.together, histories.antecedent_count)
        )
        left, right = (_rarest(contents, group, own[side].combine_chunks())[:, columns] for side in SIDES)
        spans = find_spans(Series(both, antecedent, left, right, np.array(list(records.values()))), rises[rows])

        order = np.lexsort([-spans.score, spans.cause > 0])
        order, found = order[spans.is_borne_out[order]], {}
        for place, rule in zip(order, own.take(order).to_pylist(), strict=True):
            span = slice(spans.first[place], spans.last[place] + 1)
            found[rows[place]] = (
                dict(group.group)
                | rule
                | {
                    "periods": periods[span],
                    "counts": both[place, span].tolist(),
                    "antecedent_counts": antecedent[place, span].tolist(),
                    "explained_by": EXPLANATIONS[spans.cause[place]] or "",
                }
            )
        yield found


def _rows_by_group(contents: Contents, rules: pa.Table) -> dict[Selection, list[int]]:
    values = {name: as_text(rules[name]).to_pylist() for name in contents.by}
    rows: dict[Selection, list[int]] = {}
    for row in range(len(rules)):
        rows.setdefault(Selection(group=tuple((name, values[name][row]) for name in values)), []).append(row)
    return rows


def _complete_records(contents: Contents, group: Selection) -> dict[str, int]:
    """In time order."""
    rows = contents.folder.read("periods", ["period", "records"], group.in_group & pc.field("complete")).drop_null()
    return dict(zip(*rows.to_pydict().values(), strict=True))


def _rarest(contents: Contents, group: Selection, sides: pa.ListArray) -> np.ndarray:
    counts = read_item_counts(contents, sides.values, group.in_group)
    return np.minimum.reduceat(counts, sides.offsets.to_numpy()[:-1])


def _varied(found: Iterable[Mover]) -> list[Mover]:
    """The first few, with each set of items once."""
    chosen: dict[frozenset[str], Mover] = {}
    uses: Counter[str] = Counter()
    for mover in found:
        items = frozenset(mover["antecedent"] + mover["consequent"])
        if len(chosen) < LISTED and items not in chosen and all(uses[item] < RULES_AN_ITEM for item in items):
            chosen[items] = mover
            uses.update(items)
    return list(chosen.values())
