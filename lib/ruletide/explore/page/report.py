"""The page as one HTML file, which opens offline and can be mailed."""

import base64
import json
import os
import re
import zlib
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ruletide.explore.contents import Contents, Selection
from ruletide.explore.destination import REPORT, FileKind, replacing
from ruletide.explore.findings import overview_of
from ruletide.explore.histories import read_histories, with_trends
from ruletide.explore.keys import as_text, each_once
from ruletide.explore.layouts import table_grid
from ruletide.explore.page.excerpt import MailedRows, excerpt_of
from ruletide.explore.page.outline import outline_of
from ruletide.explore.page.pictures import DERIVED
from ruletide.explore.page.shell import PLOTLY, render_shell
from ruletide.explore.page.tables import SIZES, as_part, history_table, page_table
from ruletide.explore.verdict import group_verdicts
from ruletide.store.folder import ResultFolder

MOST_BYTES = 9_900_000
# Rows of each table. Where long names make the file too large all the same, every table gets a smaller share.
ROOM = {
    "rules": 40_000,
    "itemsets": 40_000,
    "links": 20_000,
    "bundles": 20_000,
    "substitutes": 10_000,
    "companions": 60_000,
    "contrasts": 10_000,
    "items": 100_000,
    "recommendations": 10_000,
    "categories": 200_000,
    "curves": 100_000,
}
HISTORY_ROOM, DERIVED_ROOM = 500_000, 100_000  # Rules × periods, and rows of a picture's table.
SHARES = (1, 1 / 2, 1 / 8, 1 / 64, 1 / 1024)
LATEST_LEAD = 10  # For the room of histories, rank 10 of the latest period counts as rank 1 of another.
PLAIN_ROWS = 10

_REPORT_START = re.compile(rb"\s*<!doctype html>.*<title>[^<]* \xc2\xb7 ruletide report</title>", re.DOTALL)
_REPORT_FILE = FileKind("report", REPORT, lambda content: bool(_REPORT_START.match(content.read(4096))))


def write_report(folder: ResultFolder, path: str | os.PathLike[str] | None = None) -> str:
    """Returns where the report is: `path`, or report.html in the result."""
    page = render_report(Contents(folder))
    with replacing(folder.location / REPORT if path is None else path, _REPORT_FILE) as (file, stream):
        stream.write(page)
    return str(file)


def render_report(contents: Contents) -> bytes:
    outline = outline_of(contents)
    derived = {name: page_table(contents, name, Selection()) for name in DERIVED}
    fixed = _fixed_parts(contents)
    for share in SHARES:
        excerpts = _excerpts(contents, share) | {name: _first(rows, share) for name, rows in derived.items()}
        omissions = {name: excerpt.omission for name, excerpt in excerpts.items() if excerpt.omission}
        parts = {f"tables/{name}": _table_part(contents, excerpt.rows) for name, excerpt in excerpts.items()}
        parts["outline"] = _part(json.dumps(outline | {"omissions": omissions}).encode())
        plain = _plain_words(contents, excerpts)
        page = render_shell("report.html", outline=outline, parts=parts | fixed, **plain).encode()
        if len(page) <= MOST_BYTES:
            break
    return page


def _fixed_parts(contents: Contents) -> dict[str, str]:
    parts = {}
    whole = [name + SIZES for name in ROOM if contents.folder.has(name)]
    if contents.folder.has("periods"):  # Without, there is nothing to chart.
        whole.append("periods")
        parts["plotly"] = _part(PLOTLY.read_bytes())
    return parts | {f"tables/{name}": _table_part(contents, page_table(contents, name, Selection())) for name in whole}


def _excerpts(contents: Contents, share: float) -> dict[str, MailedRows]:
    folder = contents.folder
    found = {name: excerpt_of(contents, name, int(room * share)) for name, room in ROOM.items() if folder.has(name)}
    if rules := found.get("rules"):
        found["rules"] = rules._replace(rows=with_trends(folder, rules.rows))
        if folder.has("history"):
            found["history"] = _histories(contents, rules.rows, int(HISTORY_ROOM * share) // len(contents.periods))
    return found


def _histories(contents: Contents, rules: pa.Table, room: int) -> MailedRows:
    is_latest = pc.equal(as_text(rules["period"]), contents.newest_first[0]).to_numpy()
    order = np.argsort(rules["rank"].to_numpy() / np.where(is_latest, LATEST_LEAD, 1), kind="stable")
    distinct = each_once(rules.take(order), contents.by)
    kept = distinct[:room]
    omission = f"those of the best {room:,} of the {len(distinct):,} rules in this file" * (len(distinct) > room)
    return MailedRows(history_table(contents, kept, read_histories(contents, kept)), omission)


def _first(rows: pa.Table, share: float) -> MailedRows:
    room = int(DERIVED_ROOM * share)
    return MailedRows(rows[:room], f"the first {room:,} of {len(rows):,} rows" * (len(rows) > room))


def _plain_words(contents: Contents, excerpts: dict[str, MailedRows]) -> dict[str, Any]:
    """What the file says where scripts are off, as in a mail program's preview."""
    is_discovery = contents.folder.manifest["command"] == "discover"
    is_judged = contents.folder.has("means")
    listed = [name for name in ("rules", "itemsets", "recommendations") if name in excerpts and not is_discovery]
    return {
        "overview": overview_of(contents, Selection()) if is_discovery else None,
        "sentence": " ".join(group_verdicts(contents, contents.groups(Selection())[:1] if is_judged else [])),
        "grids": [table_grid(contents, name, excerpts[name].rows[:PLAIN_ROWS]) for name in listed],
    }


def _table_part(contents: Contents, table: pa.Table) -> str:
    return _part(as_part(contents, table))


def _part(content: bytes) -> str:
    # The quickest level, as every `discover` waits for this.
    return base64.b64encode(zlib.compress(content, 1)).decode()
