"""Where the tests keep compiled kernels.

numba notices an edit only in a kernel's own file, although the kernels and constants that it takes from other files
are compiled into it. So the kernels of each subpackage go to a folder that is named by all the sources that they
import. An edit leaves the other subpackages compiled, and checkouts share what they have in common.
"""

import ast
import hashlib
import shutil
import time
from contextlib import suppress
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import platformdirs

PACKAGE = Path(find_spec("ruletide").origin).parent
ROOT = platformdirs.user_cache_path("ruletide") / "checked-kernels"
STALE_SECONDS = 24 * 3600


def cache_folder() -> Path:
    """A value for NUMBA_CACHE_DIR. It holds a link wherever numba would make a folder for a subpackage."""
    ROOT.mkdir(mode=0o700, parents=True, exist_ok=True)  # numba unpickles what it finds here
    targets = {
        f"{subpackage.name}_{hashlib.sha1(bytes(subpackage)).hexdigest()}": folder_for(
            subpackage.name, version("numba"), [file.read_bytes() for file in sorted(sources)]
        )
        for subpackage, sources in kernel_sources().items()
    }
    links = folder_for(targets)
    for name, target in targets.items():
        with suppress(FileExistsError):
            (links / name).symlink_to(target)
    for folder in ROOT.iterdir():
        if folder.stat().st_mtime < time.time() - STALE_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
    return links


def folder_for(*key: object) -> Path:
    folder = ROOT / hashlib.sha256(repr(key).encode()).hexdigest()[:16]
    folder.mkdir(exist_ok=True)
    folder.touch()
    return folder


def kernel_sources() -> dict[Path, set[Path]]:
    """For each subpackage, its files that compile anything, and all that they import from the package."""
    imports = {file: imported_by(file) for file in sorted(PACKAGE.rglob("*.py"))}
    sources = {}
    waiting = [(file.parent, file) for file, names in imports.items() if names & {"numba", "ruletide.jit"}]
    for subpackage, file in waiting:
        if file in imports and file not in sources.setdefault(subpackage, set()):
            sources[subpackage].add(file)
            for path in {PACKAGE.parent.joinpath(*name.split(".")) for name in imports[file]} - {PACKAGE}:
                waiting += [(subpackage, path.with_suffix(".py")), (subpackage, path / "__init__.py")]
    return sources


def imported_by(file: Path) -> set[str]:
    names = set()
    for node in ast.parse(file.read_bytes()).body:  # a kernel cannot see what a function imports
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return names
