"""What the page knows of a result before it reads any table."""

from datetime import UTC, datetime
from typing import Any

from ruletide.explore.contents import Contents
from ruletide.explore.findings import nothing_found, record_noun
from ruletide.explore.page.paths import without_folders
from ruletide.store.folder import MANIFEST, ResultFolder


def outline_of(contents: Contents) -> dict[str, Any]:
    folder, manifest = contents.folder, contents.folder.manifest
    summary, dated = manifest.get("summary", {}), folder.has("periods")
    told = {
        "inputs": manifest.get("inputs", []),
        "settings": manifest["settings"],
        "notes": summary.get("notes", []),
        "dropped": summary.get("dropped", {}),
    }
    return {
        "name": folder.location.path.rpartition("/")[2],
        "command": manifest["command"],
        "version": manifest["version"],
        "time": manifest.get("time") or _written(folder),
        "tables": manifest["tables"],
        "by": contents.by,
        "keys": contents.keys,
        "groups": {column: contents.group_values(column) for column in contents.by},
        "rankings": contents.rankings,
        "periods": contents.periods if dated else [],
        "newestFirst": contents.newest_first if dated else [],
        "partial": sorted(contents.incomplete) if dated else [],
        "recordNoun": record_noun(manifest["settings"]),
        "nothingFound": nothing_found(manifest["settings"]),
        "totals": {name: summary[name] for name in ("files", "rows", "records") if summary.get(name)},
        **without_folders(told, manifest, str(folder.location)),
    }


def _written(folder: ResultFolder) -> str | None:
    """For a manifest that has no date of its own."""
    nanoseconds = folder.location.filesystem.get_file_info((folder.location / MANIFEST).path).mtime_ns
    return nanoseconds and datetime.fromtimestamp(nanoseconds // 10**9, UTC).isoformat()
