"""The HTML around the page, with every script and style inside it."""

import base64
import secrets
from collections.abc import Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

STATIC = files("ruletide.explore.page") / "static"
PLOTLY = files("plotly") / "package_data" / "plotly.min.js"
TEMPLATES = Environment(
    loader=PackageLoader("ruletide.explore.page"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)


def render_shell(template: str, **values: Any) -> str:
    assets = dict(_files(STATIC, "page"))
    return TEMPLATES.get_template(template).render(
        # Modules can import one another from within one file only as data: addresses.
        modules={name: _as_address(name, file) for name, file in assets.items() if name.endswith(".js")},
        styles=[file.read_text("utf-8") for name, file in assets.items() if name.endswith(".css")],
        nonce=secrets.token_urlsafe(),
        **values,
    )


def _files(folder: Traversable, name: str) -> Iterator[tuple[str, Traversable]]:
    # The pictures' styles come last, and so refine the page's.
    for entry in sorted(folder.iterdir(), key=lambda entry: (entry.name == "pictures", entry.name)):
        yield from _files(entry, f"{name}/{entry.name}") if entry.is_dir() else [(f"{name}/{entry.name}", entry)]


def _as_address(name: str, file: Traversable) -> str:
    source = file.read_bytes() + f"\n//# sourceURL={name}".encode()
    return f"data:text/javascript;base64,{base64.b64encode(source).decode()}"
