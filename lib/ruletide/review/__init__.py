"""The local page on which rules are rated."""

from ruletide.review.app import create_app
from ruletide.review.server import serve

__all__ = ["create_app", "serve"]
