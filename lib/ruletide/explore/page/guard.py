"""Who may ask: not other web sites, which can make a browser send requests to loopback, and not other users."""

import hmac
import re

from flask import Response, abort, request

from ruletide.explore.page.access import Access

# Any port will do, so that the page works through an SSH tunnel.
OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
HEADERS = {
    # The rest of the policy is in the page, since the mailed file needs it too.
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def refuse_foreign_requests() -> None:
    host = request.headers.get("Host", "")
    if not OWN_HOST.fullmatch(host):
        abort(403, "This page answers only as 127.0.0.1 or localhost.")
    if request.headers.get("Origin") not in (None, f"http://{host}"):
        abort(403, "This page takes no requests from other sites.")


def require_token(access: Access) -> None:
    """It comes in a header. A cookie would also go to every other port of this machine, whoever listens there."""
    if request.headers.get("Ruletide-Folder", access.folder) != access.folder:
        abort(421, "This address now serves another result, so nothing was saved or read. Serve this one again.")
    if not hmac.compare_digest(request.headers.get("Authorization", "").encode(), f"token {access.token}".encode()):
        abort(403, "This page needs its token. Open the whole address that `ruletide review` printed.")


def add_protective_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    return response
