"""Gathering a result's summary, tables and charts into the report."""

import os
import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from jinja2 import Environment, PackageLoader, StrictUndefined

from ruletide.explore import assets
from ruletide.explore.contents import Contents, Selection
from ruletide.explore.destination import REPORT, FileKind, replacing
from ruletide.explore.evaluation import comparison_grids, detail_grids, periods_grid, summary_grids
from ruletide.explore.findings import overview_of
from ruletide.explore.grids import Grid, text
from ruletide.explore.histories import with_trends
from ruletide.explore.layouts import table_grid
from ruletide.explore.ordering import in_reading_order
from ruletide.explore.report.charts import curve_charts, scatter_chart
from ruletide.explore.report.movers import movers
from ruletide.explore.report.network import network_chart
from ruletide.store.folder import ResultFolder

# These bounds keep the file small enough to mail. The report says where one applies.
RULES_A_PERIOD, PERIODS_LISTED, RULES_PLOTTED, TABLE_ROWS = 10, 60, 2000, 300

TEMPLATES = Environment(
    loader=PackageLoader("ruletide.explore.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_REPORT_START = re.compile(rb"\s*<!doctype html>.*<title>[^<]* \xc2\xb7 ruletide report</title>", re.DOTALL)
_REPORT_FILE = FileKind("report", REPORT, lambda content: bool(_REPORT_START.match(content.read(4096))))


def write_report(folder: ResultFolder, path: str | os.PathLike[str] | None = None) -> str:
    """Returns where the report is: `path`, or report.html in the result."""
    page = render_report(folder).encode()
    with replacing(folder.location / REPORT if path is None else path, _REPORT_FILE) as (file, stream):
        stream.write(page)
    return str(file)


def render_report(folder: ResultFolder) -> str:
    manifest = folder.manifest
    summary, contents = manifest.get("summary", {}), Contents(folder)
    return TEMPLATES.get_template("report.html").render(
        name=folder.location.path.rpartition("/")[2],
        manifest=manifest,
        totals={name: summary[name] for name in ("rows", "records", "periods", "rules") if summary.get(name)},
        dropped=summary.get("dropped", {}),
        notes=summary.get("notes", []),
        settings={
            name.replace("_", "-"): ", ".join(map(text, value)) if isinstance(value, list) else text(value)
            for name, value in manifest["settings"].items()
            if value is not False and value not in (None, [])
        },
        periods=periods_grid(folder),
        outcome=summary_grids(folder),
        details=detail_grids(folder) + comparison_grids(folder)[1:],
        curves=curve_charts(folder),
        overview=overview_of(contents, Selection()) if manifest["command"] == "discover" else None,
        mined=_mined(contents) if folder.has("rules") else None,
        recommendations=_recommendations(contents) if folder.has("recommendations") else None,
        table_rows=TABLE_ROWS,
        assets=assets,
    )


def _mined(contents: Contents) -> dict[str, Any]:
    """The sections about rules, all under the first estimator."""
    first = Selection(rankings=tuple(contents.rankings[:1]))
    leading = _best_rules(contents, first, RULES_A_PERIOD)
    by_period = {
        period: rules[:RULES_A_PERIOD]
        for period in contents.newest_first
        if len(rules := leading.filter(Selection(period).where))
    }
    if not by_period:
        return {}
    listed = list(by_period)[:PERIODS_LISTED]
    tops = with_trends(contents.folder, pa.concat_tables(by_period[period] for period in listed))
    latest = first._replace(period=listed[0])
    plotted = _best_rules(contents, latest, RULES_PLOTTED)[:RULES_PLOTTED]
    return {
        "ranking": contents.rankings[0],
        "tops": {
            period + " (partial)" * (period in contents.incomplete): table_grid(
                contents, "rules", tops.filter(Selection(period).where)
            )
            for period in listed
        },
        "has_expected": "expected" in tops.column_names,
        "periods_left_out": len(by_period) - len(listed),
        "scatter": scatter_chart(plotted, contents.by, listed[0]),
        "network": network_chart(plotted, listed[0]),
        "movers": movers(contents) if contents.folder.has("trends") else None,
    }


def _best_rules(contents: Contents, selection: Selection, ranks: int) -> pa.Table:
    rules = contents.folder.read_few("rules", None, selection.where & (pc.field("rank") <= ranks))
    return in_reading_order(contents, "rules", rules)


def _recommendations(contents: Contents) -> Grid:
    files = contents.folder.dataset("recommendations")
    grid = table_grid(contents, "recommendations", files.head(TABLE_ROWS))
    return grid._replace(note=f"The folder holds {files.count_rows():,} in all.")
