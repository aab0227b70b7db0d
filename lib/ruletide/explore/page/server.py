"""Serving the page, to this machine only."""

import logging
import socket
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor

from waitress import create_server

from ruletide.errors import InputError
from ruletide.explore import StoredResult
from ruletide.explore.page.access import Access
from ruletide.explore.page.app import create_app

LOOPBACK = "127.0.0.1"
USUAL_PORT, ANY_PORT = 8765, 0


def serve(
    result: StoredResult, weights: Mapping[str, float | str], port: int | None, announce: Callable[[str], None]
) -> None:
    """Runs until interrupted. `announce` gets the address once the page can be opened."""
    # A browser's burst of requests is no overload worth a warning.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    access = Access.to(result.folder.location)
    with listen(port) as listener, ThreadPoolExecutor(1) as idle:
        server = create_server(create_app(result, access, weights, idle), sockets=[listener])
        announce(f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={access.token}")
        server.run()


def listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(ANY_PORT)
        raise InputError(f"Port {port} cannot be used: {error.strerror}. Give another --port, or none.") from None
