"""Changing a result folder so that a run killed at any moment leaves every file whole.

New files are staged, a journal records where they go, and each then replaces its old self in one move.
A journal that is found later is simply carried out.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ruletide.errors import InputError
from ruletide.location import Location
from ruletide.schema import FORMAT_VERSION, TABLES
from ruletide.store.folder import MANIFEST, ResultFolder
from ruletide.store.lock import LOCK, locked

STAGING = "_staging"
JOURNAL = "_journal.json"


def check_destination(folder: Location, command: str) -> None:
    """Refuse a place that holds anything but this command's result."""
    if folder.is_file():
        raise InputError(f"--out {folder} is a file. Name a new folder, or one that ruletide wrote.")
    names = [name for name in folder.names() if name not in (LOCK, STAGING, JOURNAL) and not name.endswith(".draft")]
    if not names:
        return
    if MANIFEST not in names:
        raise InputError(f"--out {folder} holds other files and is not a ruletide result. Name a new or empty folder.")
    stored = ResultFolder(folder).manifest["command"]
    if stored != command:
        raise InputError(
            f"--out {folder} holds the result of `ruletide {stored}`. Give `{command}` a folder of its own."
        )


class Update:
    def __init__(self, folder: Location) -> None:
        self.folder = folder
        self.staging = folder / STAGING
        self._finish_interrupted()
        self.stored = ResultFolder(folder) if (folder / MANIFEST).exists() else None

    def commit(self, staged: dict[str, Location], kept: set[str], manifest: dict[str, Any]) -> None:
        """Afterwards the tables hold the `staged` and the `kept` files, each named table/file, and no others."""
        manifest = {"ruletide_format": FORMAT_VERSION, **manifest}
        for file in staged.values():
            file.flush_to_disk()
        wanted = kept | staged.keys()
        stored = [f"{table}/{name}" for table in manifest["tables"] for name in (self.folder / table).names()]
        dropped_tables = set(self.stored.manifest["tables"] if self.stored else ()) - set(manifest["tables"])
        journal = {
            "moves": {name: file.path.removeprefix(self.staging.path + "/") for name, file in staged.items()},
            "removals": [*(name for name in stored if name not in wanted), *sorted(dropped_tables & TABLES.keys())],
            "manifest": manifest,
        }
        if not self.stored:
            # Claims the folder, so that a half-finished first run is not taken for someone else's files.
            self._write_manifest({**manifest, "tables": [], "ledger": None})
        (self.folder / JOURNAL).write(json.dumps(journal).encode())
        self._carry_out(journal)

    def _finish_interrupted(self) -> None:
        if (self.folder / JOURNAL).exists():
            self._carry_out(json.loads((self.folder / JOURNAL).read()))
        self.staging.delete()
        for name in self.folder.names():
            if name.endswith(".draft"):
                (self.folder / name).delete()

    def _carry_out(self, journal: dict[str, Any]) -> None:
        for name, source in journal["moves"].items():
            if (self.staging / source).exists():
                (self.staging / source).move_to(self.folder / name)
        for name in journal["removals"]:
            (self.folder / name).delete()
        self._write_manifest(journal["manifest"])
        (self.folder / JOURNAL).delete()
        self.staging.delete()

    def _write_manifest(self, manifest: dict[str, Any]) -> None:
        (self.folder / MANIFEST).write(json.dumps(manifest, indent=1).encode())


@contextmanager
def updating(folder: Location, command: str) -> Iterator[Update]:
    check_destination(folder, command)
    with locked(folder):
        update = Update(folder)
        try:
            yield update
        finally:
            if not (folder / JOURNAL).exists():
                update.staging.delete()
