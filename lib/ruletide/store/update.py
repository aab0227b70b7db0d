"""Changing a result folder so that a run killed at any moment leaves every file whole.

New files are staged, a journal records where they go, and each then replaces its old self in one move.
A journal that is found later is simply carried out. A table whose files make sense only together is barred meanwhile.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4

from ruletide.errors import InputError, RuletideError
from ruletide.location import Location, is_draft
from ruletide.schema import FORMAT_VERSION, TABLES
from ruletide.store.aids import AIDS, FORMER_AIDS
from ruletide.store.folder import BAR, MANIFEST, ResultFolder
from ruletide.store.lock import LOCK, locked

STAGING = "_staging"
JOURNAL = "_journal.json"
# A record can be in another file after each run, so old files beside new ones would double it or leave it out.
SPLIT_BY_TASK = ("recommendations",)


def check_destination(folder: Location, command: str) -> None:
    """Refuse a place that holds anything but this command's result."""
    if folder.is_file():
        raise InputError(f"--out {folder} is a file. Name a new folder, or one that ruletide wrote.")
    names = [name for name in folder.names() if name not in (LOCK, STAGING, JOURNAL) and not is_draft(name)]
    if not names:
        return
    if MANIFEST in names:
        stored = ResultFolder(folder).manifest["command"]
    elif journal := _pending_journal(folder):  # An object store replaces the manifest in two steps.
        stored = journal["manifest"]["command"]
    else:
        raise InputError(f"--out {folder} holds other files and is not a ruletide result. Name a new or empty folder.")
    if stored != command:
        raise InputError(
            f"--out {folder} holds the result of `ruletide {stored}`. Give `{command}` a folder of its own."
        )


def _pending_journal(folder: Location) -> dict[str, Any] | None:
    return json.loads((folder / JOURNAL).read()) if (folder / JOURNAL).exists() else None


class Update:
    def __init__(self, folder: Location, holds_lock: Callable[[], bool]) -> None:
        self.folder, self._holds_lock = folder, holds_lock
        # The tasks of a killed run can outlive it and go on writing, so no two runs stage in one place.
        self.staging = folder / STAGING / uuid4().hex
        self._finish_interrupted()
        self.stored = ResultFolder(folder) if (folder / MANIFEST).exists() else None

    def commit(self, staged: dict[str, Location], kept: set[str], manifest: dict[str, Any]) -> None:
        """Afterwards the tables hold the `staged` and the `kept` files, each named table/file, and no others."""
        if not self._holds_lock():
            raise RuletideError(f"This run stalled and lost its lock on {self.folder}. Nothing was changed: run again.")
        manifest = {"ruletide_format": FORMAT_VERSION, **manifest}
        for file in staged.values():
            file.flush_to_disk()
        wanted = kept | staged.keys()
        tables = [*manifest["tables"], *manifest.get("aids", ())]
        stored = [f"{table}/{name}" for table in tables for name in (self.folder / table).names()]
        earlier = TABLES.keys() & (self.stored.manifest["tables"] if self.stored else ())
        dropped_tables = earlier.union({*AIDS, *FORMER_AIDS}.intersection(self.folder.names())).difference(tables)
        journal = {
            "moves": {name: file.path.removeprefix(self.folder.path + "/") for name, file in staged.items()},
            "removals": [*(name for name in stored if name not in wanted), *sorted(dropped_tables)],
            "manifest": manifest,
        }
        if not self.stored:
            # Claims the folder, so that a half-finished first run is not taken for someone else's files.
            self._write_manifest({**manifest, "tables": [], "ledger": None})
        (self.folder / JOURNAL).write(json.dumps(journal).encode())
        self._carry_out(journal)

    def clear_staging(self) -> None:
        """Unless a journal, or a run that has taken over, needs it. What cannot be deleted now waits for the next."""
        with suppress(OSError):
            if self._holds_lock() and not (self.folder / JOURNAL).exists():
                (self.folder / STAGING).delete()

    def _finish_interrupted(self) -> None:
        if journal := _pending_journal(self.folder):
            self._carry_out(journal)
        self.clear_staging()
        for name in self.folder.names():
            if is_draft(name):
                (self.folder / name).delete()

    def _carry_out(self, journal: dict[str, Any]) -> None:
        changes = Counter(name.partition("/")[0] for name in (*journal["moves"], *journal["removals"]))
        bars = [self.folder / table / BAR for table in SPLIT_BY_TASK if changes[table] > 1]
        for bar in bars:
            bar.write(b"This is no Parquet file, so that nothing reads the files of two runs as one table.\n")
        for name, source in journal["moves"].items():
            if (self.folder / source).exists():
                (self.folder / source).move_to(self.folder / name)
        for name in journal["removals"]:
            (self.folder / name).delete()
        for bar in bars:
            bar.delete()
        self._write_manifest(journal["manifest"])
        (self.folder / JOURNAL).delete()

    def _write_manifest(self, manifest: dict[str, Any]) -> None:
        (self.folder / MANIFEST).write(json.dumps(manifest, indent=1).encode())


@contextmanager
def updating(folder: Location, command: str) -> Iterator[Update]:
    check_destination(folder, command)
    with locked(folder) as holds_lock:
        check_destination(folder, command)  # another run may have come and gone since
        update = Update(folder, holds_lock)
        try:
            yield update
        finally:
            update.clear_staging()
