"""A discovery's findings as a workbook for people: names first, with categories, under plain headings."""

import pyarrow as pa
import pyarrow.compute as pc

from ruletide.explore.choice import RowChoice
from ruletide.explore.labels import as_one_text
from ruletide.explore.layouts import OTHERS
from ruletide.explore.result import StoredResult
from ruletide.explore.workbook import Sheet
from ruletide.schema import item_columns

_PAIR = {"count": "Together", "expected": "Expected by chance"}
_WORTH = {"value": "Worth", "value_beyond_chance": "Worth beyond chance"}
# Each table's sheet, and the headings of the columns that follow its items.
SHEETS = {
    "bundles": ("Bundles", {}),
    "links": ("Links", {**_PAIR, "score": "Surprise", **_WORTH, "examples": "Example records"}),
    "substitutes": ("Substitutes", {**_PAIR, "similarity": "Similarity"}),
    "contrasts": (
        "Changes",
        {
            "against": "Compared with",
            "other_confidence": "Share before or elsewhere",
            "confidence": "Share with the other item",
            "change": "Change",
            "count": "Together",
            "antecedent_count": "Records with the item",
            "explained_by": "Simpler cause",
        },
    ),
}
LEADING = {"period": "Period", "rank": "Rank", "bundle": "Bundle"}
ITEM_HEADINGS = ("Item", "Other item")
FORMATS = {
    **dict.fromkeys(["Expected by chance", "Surprise"], "#,##0.0"),
    **dict.fromkeys(["Worth", "Worth beyond chance", "Similarity"], "#,##0.00"),
    **dict.fromkeys(["Share before or elsewhere", "Share with the other item"], "0%"),
    "Change": "+0%;-0%;0%",
}


def findings_sheets(result: StoredResult, choice: RowChoice) -> list[Sheet]:
    """One for each kind that has findings, or else an empty one of links."""
    tables = {table: result.arrow_table(table, **choice.given) for table in SHEETS if result.folder.has(table)}
    tables = {table: rows for table, rows in tables.items() if len(rows)} or {"links": tables["links"]}
    return [Sheet(SHEETS[table][0], _for_reading(result, table, rows), FORMATS) for table, rows in tables.items()]


def _for_reading(result: StoredResult, table: str, rows: pa.Table) -> pa.Table:
    """Items' ids come last, where they have labels."""
    stored = {name: rows[name].combine_chunks() for name in rows.column_names}
    if table == "contrasts":
        stored |= _compared(stored)
    leading = {name: name for name in result.contents.by} | LEADING
    columns, ids = [(heading, stored[name]) for name, heading in leading.items() if name in stored], []
    for name, heading in zip(item_columns(table), ITEM_HEADINGS, strict=False):
        items = as_one_text(name, stored[name])
        if (label := f"{name}_label") in stored:
            columns.append((heading, pc.coalesce(as_one_text(label, stored[label]), items)))
            ids.append((f"{heading} id", items))
        else:
            columns.append((heading, items))
        for column, category_of in result.items.categories.items():
            columns.append((f"{heading}: {column}", pa.array(map(category_of.get, items.to_pylist()), pa.string())))
    columns += [
        (heading, as_one_text(name, stored[name])) for name, heading in SHEETS[table][1].items() if name in stored
    ]
    headings, cells = zip(*columns, *ids, strict=True)
    return pa.table(list(cells), list(headings))


def _compared(contrasts: dict[str, pa.Array]) -> dict[str, pa.Array]:
    def confidence(side: str) -> pa.Array:
        return pc.divide(contrasts[f"{side}count"].cast(pa.float64()), contrasts[f"{side}antecedent_count"])

    against = pc.if_else(pc.equal(contrasts["against"], OTHERS), OTHERS, contrasts["other_period"])
    return {"against": against, "confidence": confidence(""), "other_confidence": confidence("other_")}
