"""The local page on which rules are rated."""

from ruletide.explore.review.app import create_app
from ruletide.explore.review.server import serve

__all__ = ["create_app", "serve"]
