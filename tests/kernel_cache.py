"""Where the tests keep compiled kernels.

numba notices an edit only in a kernel's own file, although the kernels and constants that it takes from other files
are compiled into it. So the folder is named by the sources.
"""

import ast
import hashlib
import shutil
import time
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import platformdirs

PACKAGE = Path(find_spec("ruletide").origin).parent
STALE_SECONDS = 24 * 3600


def cache_folder(package: Path = PACKAGE, root: Path | None = None) -> Path:
    root = root or platformdirs.user_cache_path("ruletide") / "checked-kernels"
    root.mkdir(mode=0o700, parents=True, exist_ok=True)  # numba unpickles what it finds here
    sources = b"\0".join(file.read_bytes() for file in sorted(kernel_sources(package)))
    # Two versions of numba would overwrite each other's files.
    folder = root / hashlib.sha256(sources + version("numba").encode()).hexdigest()[:16]
    folder.mkdir(exist_ok=True)
    folder.touch()
    for other in root.iterdir():
        if other.stat().st_mtime < time.time() - STALE_SECONDS:
            shutil.rmtree(other, ignore_errors=True)
    return folder


def kernel_sources(package: Path) -> set[Path]:
    """The files that compile anything, and all that they import from the package."""
    imports = {file: imported_by(file) for file in package.rglob("*.py")}
    waiting = [file for file, names in imports.items() if names & {"numba", "ruletide.jit"}]
    found = set()
    while waiting:
        found.add(file := waiting.pop())
        paths = [package.parent.joinpath(*name.split(".")) for name in imports[file]]
        files = {each for path in paths if path != package for each in (path.with_suffix(".py"), path / "__init__.py")}
        waiting += (files & imports.keys()) - found
    return found


def imported_by(file: Path) -> set[str]:
    names = set()
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return names
