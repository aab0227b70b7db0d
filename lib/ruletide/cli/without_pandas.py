"""No command needs pandas, and importing it would take a fifth of a small job's time."""

import sys


class _HidingPandas:
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def start_arrow_without_pandas() -> None:
    """pyarrow looks for pandas once, when it first converts a value, and imports it if it is there.

    After this it knows no DataFrame until it has made one. So only a command may call it, never the Python API.
    """
    import pyarrow as pa

    sys.meta_path.insert(0, hiding := _HidingPandas())
    try:
        pa.scalar(0)
    finally:
        sys.meta_path.remove(hiding)
