"""Taking the folders out of what a run says about itself: a mailed file must not tell where things are kept."""

import re
from typing import Any

FILE_SETTINGS = ("vocabulary", "item_table", "antecedents", "consequents", "truth")
# From a root, a home, a drive or a scheme, up to the last separator. Neither `a / b` nor `%d/%m/%Y` starts so.
_ANY_FOLDER = r"""(?<![^\s'"(=,])(?:\w+:[/\\]+|(?:~|\.\.?)?/|\\\\)(?:[^\s/\\'"]+[/\\])+"""


def without_folders(told: Any, manifest: dict[str, Any], location: str) -> Any:
    """`told` is JSON's kind of data. A path in any of its texts is cut down to its last name."""
    # Only a known path can be told from the words around it, where it is relative or has spaces.
    known = sorted({folder for path in [location, *_paths(manifest)] for folder in _folders(path)}, key=len)
    starts = "|".join(map(re.escape, reversed(known))) or "(?!)"
    pattern = re.compile(rf"""(?<![\w/\\])(?:file:/*?)?(?:{starts})(?:[^\s/\\'"]+[/\\])*(?=\S)|{_ANY_FOLDER}(?=\S)""")

    def cut(value: Any) -> Any:
        if isinstance(value, dict):
            return {cut(key): cut(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(cut, value))
        return pattern.sub("", value) if isinstance(value, str) else value

    return cut(told)


def _paths(manifest: dict[str, Any]) -> list[str]:
    given = (manifest["settings"].get(name) for name in FILE_SETTINGS)
    named = [each for value in given for each in (value if isinstance(value, list) else [value])]
    read = manifest.get("ledger", {}).get("files", {})
    return [path for path in [*manifest.get("inputs", []), *named, *read] if isinstance(path, str)]


def _folders(path: str) -> list[str]:
    """Each folder that leads to it, with its closing separator."""
    return [path[: found.end()] for found in re.finditer(r"(?<=[^/\\:])[/\\](?=[^/\\])", path)]
