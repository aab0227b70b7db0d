"""Where a report or an export may be written: never over anything else, nor among a result's own files."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import pyarrow as pa

from ruletide.errors import InputError, require
from ruletide.location import Location
from ruletide.schema import TABLES
from ruletide.store.folder import MANIFEST, ResultFolder
from ruletide.store.ratings import FOLDER as RATINGS

REPORT = "report.html"


class FileKind(NamedTuple):
    noun: str
    example: str
    recognises: Callable[[pa.NativeFile], bool]  # whether ruletide wrote this file, as one of this kind


@contextmanager
def replacing(path: Location | str | os.PathLike[str], kind: FileKind) -> Iterator[tuple[Location, pa.NativeFile]]:
    """The file and a stream for its new content, which takes its place in one step, or else not at all."""
    try:
        file = path if isinstance(path, Location) else Location.of(path)
        _check(file, kind)
        draft = file.draft()
        try:
            with file.filesystem.open_output_stream(draft.path, compression=None) as stream:
                yield file, stream
            draft.flush_to_disk()
            draft.move_to(file)
        finally:
            draft.delete()
    except (OSError, pa.ArrowInvalid) as error:
        raise InputError(f"The {kind.noun} cannot be written: {error}. Name a writable file with --out.") from error


def _check(file: Location, kind: FileKind) -> None:
    require(
        not file.exists() or file.is_file(),
        f"The {kind.noun} cannot be written: {file} is a folder. Name a file, such as {file / kind.example}.",
    )
    require(
        not file.exists() or _is_replaceable(file, kind),
        f"{file} exists and is not a ruletide {kind.noun}, so it was left as it is. Name another file with --out.",
    )
    # Names that start with _ are a run's lock, journal and staged files.
    reserved = {*TABLES, RATINGS, REPORT} - {kind.example}
    inner = Location.of(os.path.realpath(file.path)) if file.is_local else file
    while inner.path.strip("/"):
        name = inner.path.rpartition("/")[2]
        if (name in reserved or name.startswith("_")) and _is_result(inner.parent):
            raise InputError(
                f"{inner} belongs to the result, and a {kind.noun} there would break it. Name another file with "
                f"--out, such as {inner.parent / kind.example}."
            )
        inner = inner.parent


def _is_replaceable(file: Location, kind: FileKind) -> bool:
    """An empty file, as mktemp makes, has nothing to lose."""
    if file.is_local and not os.path.isfile(file.path):
        return False
    with file.filesystem.open_input_file(file.path) as content:
        return not content.size() or kind.recognises(content)


def _is_result(folder: Location) -> bool:
    with suppress(InputError):
        return (folder / MANIFEST).exists() and bool(ResultFolder(folder).manifest)
    return False
