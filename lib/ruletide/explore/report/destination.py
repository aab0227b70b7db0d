"""Where a report may be written: never over anything else, nor among a result's own files."""

import os
import re
from contextlib import suppress

from ruletide.errors import InputError, require
from ruletide.location import Location
from ruletide.schema import TABLES
from ruletide.store.folder import MANIFEST, ResultFolder
from ruletide.store.ratings import FOLDER as RATINGS

_REPORT_START = re.compile(rb"\s*<!doctype html>.*<title>[^<]* \xc2\xb7 ruletide report</title>", re.DOTALL)
_START_BYTES = 4096


def check_destination(file: Location) -> None:
    require(
        not file.exists() or file.is_file(),
        f"The report cannot be written: {file} is a folder. Name a file with --out, such as {file / 'report.html'}.",
    )
    require(
        not file.exists() or _is_report_or_empty(file),
        f"{file} exists and is not a ruletide report, so it was left as it is. Name another file with --out.",
    )
    inner = Location.of(os.path.realpath(file.path)) if file.is_local else file
    while inner.path.strip("/"):
        name = inner.path.rpartition("/")[2]
        # Names that start with _ are a run's lock, journal and staged files.
        if (name in (*TABLES, RATINGS) or name.startswith("_")) and _is_result(inner.parent):
            raise InputError(
                f"{inner} belongs to the result, and a report there would break it. Name another file with --out, "
                f"such as {inner.parent / 'report.html'}."
            )
        inner = inner.parent


def _is_report_or_empty(file: Location) -> bool:
    """An empty file, as mktemp makes, has nothing to lose."""
    if file.is_local and not os.path.isfile(file.path):
        return False
    with file.filesystem.open_input_stream(file.path, compression=None) as stream:
        start = stream.read(_START_BYTES)
    return not start or bool(_REPORT_START.match(start))


def _is_result(folder: Location) -> bool:
    with suppress(InputError):
        return (folder / MANIFEST).exists() and bool(ResultFolder(folder).manifest)
    return False
