"""The page's routes."""

from collections.abc import Mapping
from threading import Lock
from typing import Any

from flask import Flask, Response, abort, jsonify, render_template, request
from werkzeug.exceptions import HTTPException

from ruletide.errors import InputError, RuletideError
from ruletide.explore import StoredResult, assets
from ruletide.explore.export import csv_chunks, json_safe
from ruletide.explore.feedback.weights import DIALS, TERMS, choose_weights
from ruletide.explore.keys import SIDES, rule_of
from ruletide.explore.review.desk import TREND_FILTERS, Desk, Listing
from ruletide.explore.review.guard import add_protective_headers, refuse_foreign_requests

SHARED_FILES = {
    "theme.css": (assets.THEME, "text/css"),
    "charts.js": (assets.CHART_STYLE, "text/javascript"),
    "plotly.js": (assets.PLOTLY, "text/javascript"),
}


def create_app(result: StoredResult, weights: Mapping[str, float | str] | None = None) -> Flask:
    starting_weights = choose_weights(weights)
    desk = Desk(result)
    desk.page(Listing(desk.opening_selection(), starting_weights))  # A wrong folder fails here, in the terminal.
    # The desk keeps its scores up to date in place, so it serves one request at a time.
    turn = Lock()

    app = Flask(__name__)
    app.before_request(refuse_foreign_requests)
    app.after_request(add_protective_headers)

    def query() -> Listing:
        desk.notice_new_run()
        given = request.args
        group, changes = _prefixed(given, "group."), _prefixed(given, "weight.")
        return Listing(
            desk.result.contents.select(given.get("period") or None, group, given.get("estimator") or None),
            choose_weights({**starting_weights, **changes}),
            **{name: given[name] for name in ("search", "trend", "view") if given.get(name)},
        )

    @app.get("/")
    def index() -> str:
        with turn:
            desk.notice_new_run()
            return render_template(
                "review.html",
                name=result.folder.location.path.rpartition("/")[2],
                contents=desk.result.contents,
                opening=desk.opening_selection(),
                has_history=desk.result.folder.has("history"),
                trends=TREND_FILTERS,
                settings=[*TERMS, *DIALS],
                weights=starting_weights,
            )

    @app.get("/shared/<name>")
    def shared(name: str) -> Response:
        file, kind = SHARED_FILES.get(name) or abort(404)
        return Response(file.read_bytes(), mimetype=kind)

    @app.get("/api/rules")
    def rules() -> Response:
        with turn:
            return jsonify(json_safe(desk.page(query(), request.args.get("start", 0, type=int))))

    @app.get("/api/rules/<int:row>")
    def detail(row: int) -> Response:
        with turn:
            return jsonify(json_safe(desk.detail(query(), row)))

    @app.post("/api/ratings")
    def rate() -> tuple[str, int]:
        rating = request.get_json()
        if not _is_rating(rating):
            raise InputError("A rating has antecedent and consequent, both lists of items, and relevant.")
        with turn:
            desk.result.store.save(rule_of(rating), rating["relevant"])
        return "", 204

    @app.get("/rules.csv")
    def export() -> Response:
        with turn:
            table = desk.export(query())
        download = {"Content-Disposition": "attachment; filename=rules.csv"}
        return Response(csv_chunks(table), mimetype="text/csv", headers=download)

    @app.errorhandler(RuletideError)
    def explain(error: RuletideError) -> tuple[Response, int]:
        return jsonify(error=str(error)), 400 if isinstance(error, InputError) else 500

    @app.errorhandler(HTTPException)
    def explain_refusal(error: HTTPException) -> tuple[Response, int]:
        return jsonify(error=error.description), error.code or 500

    return app


def _prefixed(arguments: Mapping[str, str], prefix: str) -> dict[str, str]:
    return {name.removeprefix(prefix): value for name, value in arguments.items() if name.startswith(prefix) and value}


def _is_rating(rating: Any) -> bool:
    def is_side(items: Any) -> bool:
        return isinstance(items, list) and bool(items) and all(isinstance(item, str) and item for item in items)

    return (
        isinstance(rating, dict)
        and all(is_side(rating.get(side)) for side in SIDES)
        and isinstance(rating.get("relevant", ...), bool | None)
    )
