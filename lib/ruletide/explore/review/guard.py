"""Keeping other web sites away from the page: any of them can make a browser send requests to loopback."""

import re

from flask import Response, abort, request

# Any port will do, so that the page works through an SSH tunnel.
OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
HEADERS = {
    # Plotly sets inline styles.
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def refuse_foreign_requests() -> None:
    host = request.headers.get("Host", "")
    if not OWN_HOST.fullmatch(host):
        abort(403, "This page answers only as 127.0.0.1 or localhost.")
    if request.headers.get("Origin") not in (None, f"http://{host}"):
        abort(403, "This page takes no requests from other sites.")


def add_protective_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
