"""A third of a small job is the JVM loading Spark's classes. The first command saves them for the later ones."""

import hashlib
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import platformdirs

SWITCH_OFF = "RULETIDE_NO_CLASS_ARCHIVE"
SAVING_SECONDS = 60
KEPT_ARCHIVES = 3


class ClassArchive:
    """Java's class data sharing. The JVM checks an archive against its jars, and ignores one that does not fit."""

    def __init__(self, java_version: str, spark_home: str) -> None:
        jars = Path(spark_home) / "jars"
        identity = f"{java_version} {jars} {jars.stat().st_mtime_ns if jars.exists() else 0}"
        folder = platformdirs.user_cache_path("ruletide")
        self.file = folder / f"classes-{hashlib.sha256(identity.encode()).hexdigest()[:16]}.jsa"
        self.draft: Path | None = None
        # A JVM that does not say "sharing" has no base archive, and refuses to start if asked to extend it.
        if "sharing" in java_version and not (self.file.exists() or os.environ.get(SWITCH_OFF)):
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                self._remove_old_files()
                self.draft = folder / f"{uuid4().hex}.draft" if os.access(folder, os.W_OK) else None

    @property
    def java_option(self) -> str:
        if self.draft:
            return f'"-XX:ArchiveClassesAtExit={self.draft.as_posix()}"'
        return "" if os.environ.get(SWITCH_OFF) else f'"-XX:SharedArchiveFile={self.file.as_posix()}"'

    def save(self, jvm: subprocess.Popen, is_worth_it: bool) -> None:
        """End the JVM, which writes the draft as it goes. A run that failed early has loaded too little to keep."""
        if not (self.draft and jvm.stdin):
            return
        with suppress(OSError, subprocess.TimeoutExpired):
            if is_worth_it:
                print("Saving Spark's classes, once, so that later runs start sooner.", file=sys.stderr)
                jvm.stdin.close()
                if jvm.wait(SAVING_SECONDS) == 0:
                    self.draft.replace(self.file)
        jvm.kill()
        self.draft.unlink(missing_ok=True)

    def _remove_old_files(self) -> None:
        folder = self.file.parent
        archives = sorted(folder.glob("classes-*.jsa"), key=os.path.getmtime, reverse=True)
        drafts = [draft for draft in folder.glob("*.draft") if draft.stat().st_mtime < time.time() - SAVING_SECONDS]
        for file in archives[KEPT_ARCHIVES - 1 :] + drafts:
            file.unlink(missing_ok=True)
