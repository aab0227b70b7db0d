"""The served page's routes. All but the empty shell are under api/, and need the token."""

import os
from collections.abc import Mapping
from concurrent.futures import Executor
from threading import Lock
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from flask import Flask, Response, abort, g, jsonify, request
from werkzeug.exceptions import HTTPException

from ruletide.errors import InputError, RuletideError, require
from ruletide.explore import StoredResult
from ruletide.explore.contents import EVERYTHING, Selection
from ruletide.explore.feedback.weights import SETTINGS, Weights, choose_weights
from ruletide.explore.keys import rule_of, rules_as_table
from ruletide.explore.page.access import Access
from ruletide.explore.page.desk import Desk, run_in
from ruletide.explore.page.guard import add_protective_headers, refuse_foreign_requests, require_token
from ruletide.explore.page.outline import outline_of
from ruletide.explore.page.packing import packed
from ruletide.explore.page.shell import PLOTLY, render_shell
from ruletide.explore.page.tables import as_part, page_table
from ruletide.location import Location
from ruletide.schema import SIDES, TABLES
from ruletide.store.ratings import FOLDER as RATINGS

STALE = 412  # The tab holds the tables of an earlier run. It answers this status by loading the new ones.
BYTES = "application/octet-stream"


def create_app(
    result: StoredResult, access: Access, weights: Mapping[str, float | str] | None = None, idle: Executor | None = None
) -> Flask:
    """With `idle`, the opening list is made ready there while the browser starts."""
    routes = _Routes(result.folder.location, access, choose_weights(weights))
    app = Flask(__name__, static_folder=None)
    app.before_request(routes.admit)
    app.after_request(add_protective_headers)
    for view in (routes.outline, routes.plotly, routes.ranking, routes.ratings):
        app.get(f"/api/{view.__name__}")(view)
    for view in (routes.histories, routes.reasons, routes.rate):
        app.post(f"/api/{view.__name__}")(view)
    app.get("/api/tables/<name>")(routes.table)
    app.get("/")(routes.shell)
    for kind in (RuletideError, HTTPException, OSError, pa.ArrowInvalid):
        app.register_error_handler(kind, _explain)
    if idle:
        idle.submit(routes.prepare)
    return app


class _Routes:
    def __init__(self, folder: Location, access: Access, weights: Weights) -> None:
        self._folder, self._access, self._weights = folder, access, weights
        self._desk = Desk(folder)
        require(self._desk.result.folder.manifest["tables"], f"{folder} has no tables yet. Run the job again.")
        self._reopening, self._rating = Lock(), Lock()

    def prepare(self) -> None:
        """If this fails, so does the page's own request, which shows why."""
        self._desk.prepare(self._weights)

    def admit(self) -> None:
        refuse_foreign_requests()
        if request.endpoint == "shell":
            return
        require_token(self._access)
        with self._reopening:
            if run_in(self._folder) != self._desk.run:
                self._desk = Desk(self._folder)
            g.desk = self._desk
        g.is_stale = request.headers.get("Ruletide-Run", g.desk.run) != g.desk.run
        if g.is_stale and request.endpoint not in ("outline", "plotly", "rate"):
            abort(STALE, "The result was mined again.")

    def shell(self) -> str:
        return render_shell("served.html", folder=self._access.folder)

    def plotly(self) -> Response:
        return Response(PLOTLY.read_bytes(), mimetype="text/javascript")

    def outline(self) -> Response:
        dials = [
            {"name": each.name, "title": each.title, "start": self._weights[each.name]}
            | {"needsHistory": getattr(each, "needs_history", False)}
            for each in SETTINGS
        ]
        serving = {"run": g.desk.run, "weights": dials, "readOnly": _is_read_only(self._folder), "omissions": {}}
        return jsonify(outline_of(g.desk.contents) | serving)

    def table(self, name: str) -> Response:
        if depth := request.args.get("depth", type=int):
            require("rank" in TABLES.get(name, ()), f"The table {name} has no ranks.")
            return _sent(page_table(g.desk.contents, name, _selection(), pc.field("rank") <= depth))
        if name == "rules":
            return _sent(g.desk.rules(_selection()))
        item = request.args.get("item")
        require(item is None or "item" in TABLES.get(name, ()), f"The table {name} has no column of items.")
        where = EVERYTHING if item is None else pc.field("item") == item
        return _sent(page_table(g.desk.contents, name, _selection(), where))

    def histories(self) -> Response:
        asked = request.get_json()
        require(isinstance(asked, list) and all(map(_is_rule, asked)), "Histories are asked for by a list of rules.")
        rules = rules_as_table(list(map(rule_of, asked)))
        for column in g.desk.contents.by:
            rules = rules.append_column(column, pa.array([str(rule.get(column)) for rule in asked], pa.string()))
        return _sent(g.desk.histories(_selection(), rules))

    def ranking(self) -> Response:
        return Response(packed(g.desk.ranking(_selection(), self._chosen_weights())), mimetype=BYTES)

    def reasons(self) -> Response:
        rows = request.get_json()
        require(isinstance(rows, list) and all(isinstance(row, int) for row in rows), "Reasons go by row numbers.")
        return jsonify(g.desk.reasons(_selection(), self._chosen_weights(), rows))

    def ratings(self) -> Response:
        return Response(packed(g.desk.ratings()), mimetype=BYTES)

    def rate(self) -> Response:
        """With `undoes`, only if that event is still the rule's latest."""
        rating, result = request.get_json(), g.desk.result
        require(
            _is_rule(rating) and isinstance(rating.get("relevant", ...), bool | None),
            "A rating has antecedent and consequent, both lists of items, and relevant.",
        )
        rule = rule_of(rating)
        with self._rating:
            before = result.store.latest().get(rule)
            if g.is_stale and not (before or result.lists(rule)):
                abort(STALE, "The result was mined again and no longer lists that rule, so the rating was not saved.")
            if "undoes" in rating and rating["undoes"] != (before and before.name):
                abort(409, "That rule has been rated again since, elsewhere. The newer rating stays.")
            event = result.store.save(rule, rating["relevant"])
        return jsonify(event=event, before={"event": before and before.name, "relevant": before and before.relevant})

    def _chosen_weights(self) -> Weights:
        return choose_weights({**self._weights, **_prefixed("weight.")})


def _selection() -> Selection:
    return g.desk.contents.select(request.args.get("period"), _prefixed("group."), request.args.get("estimator"))


def _prefixed(prefix: str) -> dict[str, str]:
    return {name.removeprefix(prefix): value for name, value in request.args.items() if name.startswith(prefix)}


def _sent(table: pa.Table) -> Response:
    return Response(as_part(g.desk.contents, table), mimetype=BYTES)


def _is_rule(rule: Any) -> bool:
    def is_side(items: Any) -> bool:
        return isinstance(items, list) and bool(items) and all(isinstance(item, str) and item for item in items)

    return isinstance(rule, dict) and all(is_side(rule.get(side)) for side in SIDES)


def _is_read_only(folder: Location) -> bool:
    target = folder / RATINGS if (folder / RATINGS).exists() else folder
    return folder.is_local and not os.access(target.path, os.W_OK)


def _explain(error: Exception) -> tuple[Response, int]:
    if isinstance(error, HTTPException):
        return jsonify(error=error.description), error.code or 500
    if isinstance(error, RuletideError):
        return jsonify(error=str(error)), 400 if isinstance(error, InputError) else 500
    return jsonify(error=f"The result cannot be read: {error}. If a run is writing it, try again when it ends."), 503
