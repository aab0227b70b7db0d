"""Files, folders and globs on any file system, expanded to the files that hold data."""

import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import takewhile
from urllib.parse import unquote

from pyarrow import fs

from ruletide.errors import InputError, require
from ruletide.location import Location
from ruletide.read.files import BASKET_EXTENSIONS, InputFile, split_name
from ruletide.read.lakes import TableFinder

# A folder's data are its files of the first of these kinds that it has: notes.txt beside CSV files is a stray.
_KINDS = (
    {".parquet", ".parq", ".pq", ".csv", ".tsv", ".psv", ".tab", ".arff", ".jsonl", ".ndjson"},
    {".json", *BASKET_EXTENSIONS},
    {""},
)
_DATA = _KINDS[0] | _KINDS[1]
_UNREADABLE = {".orc", ".avro", ".feather", ".arrow", ".tar", ".tgz", ".7z", ".rar", ".lz4", ".snappy"}
_NOTES = re.compile(r"(readme|licen[cs]e|changelog|notice|manifest)(\.|$)", re.IGNORECASE)
_LITTER = re.compile(r"_SUCCESS|_(committed|started)_.*|_(common_)?metadata|\..*\.crc|\.DS_Store|~\$.*")
_WILDCARD = re.compile(r"[*?\[{]")


def list_input(addresses: Sequence[str]) -> tuple[list[InputFile], list[str]]:
    """Every data file under the addresses, once and in order, and what else lies among them."""
    lister = _Lister()
    try:
        files = {_identity(file): file for address in reversed(addresses) for file in lister.data_files(address)}
    except OSError as error:
        raise InputError(f"Cannot read the input: {error}") from None
    levels = zip(*(root.split("/") for root in lister.roots), strict=False)
    top = len(list(takewhile(lambda names: len(set(names)) == 1, levels))) - 1
    ordered = sorted(files.values(), key=lambda file: file.path)
    passed_over = sorted(lister.passed_over - {file.path for file in ordered})
    return [_finished(file, top) for file in ordered], passed_over


class _Lister:
    def __init__(self) -> None:
        self.passed_over: set[str] = set()
        self.roots: list[str] = []
        self.tables = TableFinder()

    def data_files(self, address: str) -> list[InputFile]:
        # A name with brackets is a file before it is a glob.
        location = Location.of(address.replace("?", "*") if "://" in address else address)
        info = location.filesystem.get_file_info(location.path)
        require(info.type != fs.FileType.Unknown, f"{address} is a pipe or a device. Save what it gives to a file.")
        if info.is_file:
            self.roots.append(str(location))
            files = self.tables.current([_describe(location, info)])
            require(files, f"{address} is no longer part of its Delta table. Name the table's folder.")
        else:
            files = self._without_strays(self.tables.current(self._search(address, info.type == fs.FileType.Directory)))
            require(files, f"There are no Parquet, CSV, JSON Lines, workbook or basket files in {address}.")
        for file in files:
            require(
                file.extension not in (*_UNREADABLE, ".pdf", ".zip"),
                f"{file.path} is not Parquet, CSV, JSON Lines, a workbook or a basket file. Save it as one, "
                "read its table with --from-table, or leave it out with a glob such as '*.csv'.",
            )
        return files

    def _search(self, address: str, is_folder: bool) -> list[InputFile]:
        wildcard = None if is_folder else _WILDCARD.search(address)
        require(is_folder or wildcard, f"There is no file or folder {address}.")
        cut = address.rfind("/", 0, wildcard.start()) + 1 if wildcard else len(address)
        root = Location.of(address[:cut] or ".")
        self.roots.append(str(root))
        patterns = [list(filter(None, each.split("/"))) for each in _without_braces(address[cut:])]
        return list(self._walk(root, patterns, set()))

    def _walk(self, folder: Location, patterns: list[list[str]], seen: set[str]) -> Iterator[InputFile]:
        """The files below `folder` that match a pattern, which is a glob cut at its slashes. An empty one takes all."""
        if (real := os.path.realpath(folder.path) if folder.is_local else folder.path) in seen:
            return
        seen.add(real)
        entries = folder.filesystem.get_file_info(fs.FileSelector(folder.path, allow_not_found=True))
        names = self.tables.names[str(folder)] = {entry.base_name for entry in entries}
        if _is_result(folder, names):
            self.passed_over.add(str(folder))
        elif [] in patterns and self.tables.is_delta_table(folder):
            yield from self.tables.table(folder).values()
        else:
            for entry in sorted(entries, key=lambda entry: entry.base_name):
                name, inner = entry.base_name, folder / entry.base_name
                rest = [rest for pattern in patterns for rest in _after(pattern, name)]
                is_folder = entry.type == fs.FileType.Directory
                if not (rest if is_folder else [] in rest or ["**"] in rest):
                    continue
                if _is_hidden(name) and not any(pattern[:1] == [name] for pattern in patterns):
                    self.passed_over.update([] if _LITTER.fullmatch(name) else [str(inner)])
                elif is_folder:
                    yield from self._walk(inner, rest, seen)
                else:
                    require(entry.is_file, f"{inner} is a broken link, a pipe or a device. Mend or remove it.")
                    yield _describe(inner, entry)

    def _without_strays(self, files: list[InputFile]) -> list[InputFile]:
        candidates = [file for file in files if not _NOTES.match(os.path.basename(file.path))]
        extensions = {file.extension for file in candidates}
        kind = next((kind for kind in _KINDS if kind & extensions), extensions if len(extensions) == 1 else set())
        example = next((file for file in candidates if file.extension in kind and file.format == "text"), None)

        def is_data(file: InputFile) -> bool:
            if file.extension in kind or file.extension in _UNREADABLE or file.format == "workbook":
                return True
            # may.txt belongs with the CSV files whose header it has.
            is_text = file.extension in (*BASKET_EXTENSIONS, "")
            return bool(is_text and example and _first_line(file) == _first_line(example))

        data = list(filter(is_data, candidates))
        self.passed_over.update({file.path for file in files} - {file.path for file in data})
        by_stem: dict[str, InputFile] = {}
        for file in data:
            if (twin := by_stem.setdefault(split_name(file.path)[0], file)).path != file.path:
                raise InputError(
                    f"{twin.path} and {file.path} may be two copies of the same records. "
                    "Move one away, or give the files to read by name."
                )
        return data


def _describe(location: Location, info: fs.FileInfo) -> InputFile:
    changes = [info.size, info.mtime_ns]
    if location.is_local:
        status = os.stat(location.path)
        changes += [status.st_ctime_ns, status.st_ino]
    file = InputFile(str(location), info.size, "-".join(map(str, changes)), split_name(info.base_name)[1])
    if file.path.lower().endswith(".zip"):
        return _with_member(file)
    # Hive gives its Parquet files names such as 000000_0.
    is_unnamed = file.format == "text" and file.extension not in _DATA and not file.compression
    return replace(file, extension=".parquet") if is_unnamed and _first_line(file).startswith(b"PAR1") else file


def _with_member(file: InputFile) -> InputFile:
    with replace(file, extension=".parquet").open() as stored:
        members = [member for member in zipfile.ZipFile(stored).infolist() if not member.is_dir()]
    require(not any(member.flag_bits & 1 for member in members), f"{file.path} has a password. Unpack it first.")
    visible = [member.filename for member in members if not any(map(_is_hidden, member.filename.split("/")))]
    files = [InputFile(name, extension=split_name(name)[1]) for name in visible]
    data = [one for one in files if one.extension in (*_DATA, "") or one.format == "workbook"]
    data = [one for one in data if not _NOTES.match(os.path.basename(one.path))]
    require(len(data) < 2, f"{file.path} holds {len(data)} data files. Unpack it, and name the files or their folder.")
    return replace(file, extension=data[0].extension, member=data[0].path) if data else replace(file, extension=".zip")


def _finished(file: InputFile, top: int) -> InputFile:
    """With the columns that folders such as year=2024 give it, from the input's own folder down."""
    if not file.in_table:
        pairs = (map(unquote, name.split("=", 1)) for name in file.path.split("/")[max(top, 0) : -1] if "=" in name)
        file = replace(file, partition={k: None if v == "__HIVE_DEFAULT_PARTITION__" else v for k, v in pairs})
    return replace(file, stamp="-".join([file.stamp, *file.partition]))


def _after(pattern: list[str], name: str) -> list[list[str]]:
    """What is left of the pattern, in each way that `name` can match its start."""
    if not pattern:
        return [[]]
    if pattern[0] == "**":
        return [pattern, *_after(pattern[1:], name)]
    return [pattern[1:]] if name == pattern[0] or fnmatchcase(name, pattern[0].replace("[^", "[!")) else []


def _without_braces(glob: str) -> list[str]:
    if not (found := re.search(r"\{([^{}]*,[^{}]*)\}", glob)):
        return [glob]
    return [each for one in found[1].split(",") for each in _without_braces(glob.replace(found[0], one, 1))]


def _is_result(folder: Location, names: set[str]) -> bool:
    """Known by its content, since --out may be spelled another way, or be another job's."""
    return any(b'"ruletide_format"' in (folder / name).read() for name in names & {"manifest.json", "_journal.json"})


def _is_hidden(name: str) -> bool:
    if name in ("spark-warehouse", "metastore_db"):  # where a local session saves tables
        return True
    return name.startswith((".", "_", "~$")) and ("=" not in name or name.endswith(".crc"))


def _identity(file: InputFile) -> str:
    return file.path if "://" in file.path else os.path.realpath(file.path)


def _first_line(file: InputFile) -> bytes:
    with file.open() as content:
        return next(iter(content.read(1000).splitlines()), b"")
