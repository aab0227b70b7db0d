"""Serving the page, to this machine only."""

import logging
import socket
from collections.abc import Callable

from flask import Flask
from waitress import create_server

from ruletide.errors import InputError

LOOPBACK = "127.0.0.1"
USUAL_PORT, ANY_PORT = 8765, 0


def serve(app: Flask, token: str, port: int | None, announce: Callable[[str], None]) -> None:
    """Runs until interrupted. `announce` gets the address once the page can be opened."""
    # A browser's burst of requests is no overload worth a warning.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with listen(port) as listener:
        server = create_server(app, sockets=[listener])
        announce(f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={token}")
        server.run()


def listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(ANY_PORT)
        raise InputError(f"Port {port} cannot be used: {error.strerror}. Give another --port, or none.") from None
