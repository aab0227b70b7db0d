"""One run at a time in a result folder."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import uuid4

from filelock import FileLock, Timeout

from ruletide.errors import RuletideError
from ruletide.location import Location

LOCK = "_lock"
RENEWAL_SECONDS = 15
LEASE_SECONDS = 120


@contextmanager
def locked(folder: Location) -> Iterator[None]:
    busy = RuletideError(f"Another run is writing to {folder}. Wait for it to end, or choose another --out.")
    folder.filesystem.create_dir(folder.path)
    if not folder.is_local:
        with _leased(folder / LOCK, busy):
            yield
        return
    # The operating system frees this lock when its process dies.
    lock = FileLock((folder / LOCK).path, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise busy from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _leased(leases: Location, busy: RuletideError) -> Iterator[None]:
    """Each run posts a lease and then looks for others, so of two that start together at least one gives way."""
    own = uuid4().hex
    ended = threading.Event()

    def renew() -> None:
        (leases / f"{own}-{time.time():.0f}").write(b"")

    def keep_renewing() -> None:
        while not ended.wait(RENEWAL_SECONDS):
            with suppress(OSError):
                renew()

    renewer = threading.Thread(target=keep_renewing, daemon=True)
    renew()
    renewer.start()
    try:
        for name in leases.names():
            holder, _, posted = name.partition("-")
            if posted and holder != own:
                if time.time() - int(posted) < LEASE_SECONDS:
                    raise busy
                (leases / name).delete()
        yield
    finally:
        ended.set()
        renewer.join()
        for name in leases.names():
            if name.startswith(own):
                (leases / name).delete()
