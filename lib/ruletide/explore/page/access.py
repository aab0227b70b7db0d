"""The token that keeps the machine's other users away from a served result."""

import hmac
import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import NamedTuple

import click

from ruletide.explore.page.shell import TEMPLATES
from ruletide.location import Location

log = logging.getLogger(__name__)


class Access(NamedTuple):
    """Both stay the same from one start to the next, so that bookmarks and open tabs go on working."""

    folder: str  # Tells this folder from any other, and says nothing about it.
    token: str

    @classmethod
    def to(cls, folder: Location) -> "Access":
        secret, path = _users_secret(), os.path.realpath(folder.path) if folder.is_local else folder.uri
        return cls(*(hmac.new(secret, os.fsencode(f"{use} {path}"), "sha256").hexdigest()[:48] for use in cls._fields))


@contextmanager
def forwarding_file(address: str) -> Iterator[str]:
    """A private file that leads a browser to the address. On a command line, any user could read the token."""
    with TemporaryDirectory(prefix="ruletide-") as folder:
        file = Path(folder, "open.html")
        file.write_text(TEMPLATES.get_template("forward.html").render(address=address), "utf-8")
        yield file.as_uri()


def _users_secret() -> bytes:
    file = Path(click.get_app_dir("ruletide"), "secret")
    try:
        if not file.exists():
            _create(file)
        return file.read_bytes()
    except OSError as error:
        log.warning("%s cannot be kept (%s), so the page's address holds only until this command ends.", file, error)
        return secrets.token_bytes()


def _create(file: Path) -> None:
    """Only its owner can read a temporary file. Linked, it appears whole, and of two commands the first wins."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=file.parent, buffering=0) as draft, suppress(FileExistsError):
        draft.write(secrets.token_bytes())
        os.link(draft.name, file)
