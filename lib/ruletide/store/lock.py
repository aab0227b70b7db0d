"""One run at a time in a result folder."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from uuid import uuid4

from filelock import FileLock, Timeout

from ruletide.errors import RuletideError
from ruletide.location import Location

LOCK = "_lock"
RENEWAL_SECONDS = 15
LEASE_SECONDS = 120


@contextmanager
def locked(folder: Location) -> Iterator[Callable[[], bool]]:
    """Yields a function that tells whether the lock has been held without a break."""
    busy = RuletideError(f"Another run is writing to {folder}. Wait for it to end, or choose another --out.")
    folder.filesystem.create_dir(folder.path)
    if not folder.is_local:
        with _leased(folder / LOCK, busy) as is_held:
            yield is_held
        return
    # The operating system frees this lock when its process dies.
    lock = FileLock((folder / LOCK).path, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise busy from None
    try:
        yield lambda: True
    finally:
        lock.release()


@contextmanager
def _leased(leases: Location, busy: RuletideError) -> Iterator[Callable[[], bool]]:
    """Each run posts a lease and then looks for others, so of two that start together at least one gives way."""
    own = uuid4().hex
    ended = threading.Event()
    renewed = time.time()

    def is_held() -> bool:
        return time.time() - renewed < LEASE_SECONDS - RENEWAL_SECONDS

    def renew() -> None:
        nonlocal renewed
        now = time.time()
        (leases / f"{own}-{now:.0f}").write(b"")
        if is_held():  # after a lapse, another run may have had the folder
            renewed = now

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
        yield is_held
    finally:
        ended.set()
        renewer.join()
        with suppress(OSError):  # a lease that is left behind expires
            for name in leases.names():
                if name.startswith(own):
                    (leases / name).delete()
