"""What the jobs share: finding the input, reading it, and telling what happened."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import pyarrow as pa

from ruletide.errors import InputError, listing, require
from ruletide.jobs.settled import Settled
from ruletide.jobs.setup import SideFiles, layout_of, request_of
from ruletide.jobs.sides import list_files
from ruletide.jobs.sinks import Sink
from ruletide.jobs.summary import Summary, counted
from ruletide.miners.query import Query
from ruletide.option_types import is_frame
from ruletide.progress import begin_stage
from ruletide.read.columns import InputColumns
from ruletide.read.dates import Evidence, merge_evidence, settle_order
from ruletide.read.files import InputFile, split_name
from ruletide.read.frames import DATAFRAME, pandas_as_files
from ruletide.read.listing import list_input
from ruletide.read.source import Source
from ruletide.records.layout import Layout
from ruletide.records.sightings import OUTSIZE
from ruletide.runners.choosing import Engine, Outcome, is_submitted
from ruletide.runners.intake import InputRows, Intake, rows_of_files, take_in
from ruletide.runners.parts import Tables
from ruletide.runners.runner import Runner
from ruletide.runners.scanning import Digest, Scanner, scan
from ruletide.schema import TEXT, table_schema
from ruletide.settings import ITEM_OPTIONS, LAYOUTS, InputSettings, PeriodSettings

if TYPE_CHECKING:
    from ruletide.jobs.attributes import AttributeOptions
    from ruletide.jobs.items import ItemOptions
    from ruletide.jobs.words import WordChoice

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reading:
    intake: Intake
    files: list[InputFile]
    # Whether the day comes before the month, where some date could be read either way.
    day_first: bool | None


class Job:
    command: ClassVar[str]
    main_table: ClassVar[str]
    writes_report: ClassVar[bool] = False

    def __init__(self, data: Any, settings: InputSettings, keeps_ids: bool = False) -> None:
        require(data is None or not settings.from_table, "Give INPUT or --from-table, not both.")
        self.addresses = [] if settings.from_table else addresses_in(data)
        self.settings = settings = _as_files_imply(settings, self.addresses)
        self.frame: Any = None if self.addresses else data
        self.engine = Engine(settings.engine, getattr(self.frame, "sparkSession", None), settings.uses_catalog)
        if hasattr(self.frame, "sparkSession"):
            self.engine.move_to_spark("the input is a Spark DataFrame")
        if settings.uses_catalog:
            self.engine.move_to_spark("it uses Spark's catalog")
        named = [getattr(settings, name, None) for name in ("out", "truth", "vocabulary", "item_table")]
        self.engine.reach(*self.addresses, *named, *list_files(settings))
        self.side_files = SideFiles(settings)
        self.layout = replace(layout_of(settings, self.side_files), keeps_ids=keeps_ids)
        self.settled = Settled()
        self._sources: dict[tuple[str, ...], Source] = {}
        # The input's files; none for a DataFrame, or for a table that does not tell them.
        self.files, self.passed_over = list_input(self.addresses)
        if settings.from_table:
            from ruletide.runners.spark.tables import open_table

            self.frame, self.files = open_table(self.engine.spark.session, settings.from_table)
        self.item_options = self._item_options()
        self.layout = self.item_options.applied_to(self.layout) if self.item_options else self.layout
        self.request = request_of(settings, self.layout)

    def _item_options(self) -> "ItemOptions | None":
        if not any(getattr(self.settings, name, None) for name in ITEM_OPTIONS):
            return None
        from ruletide.jobs.items import ItemOptions
        from ruletide.read.item_file import names_of_numbers

        has_names = self.layout.is_baskets and (self.settings.item_table or self.settings.exclude)
        numbered = names_of_numbers(self.files, request_of(self.settings, self.layout)) if has_names else {}
        return ItemOptions(self.settings, self.side_files.vocabulary | numbered)

    @property
    def _mines(self) -> bool:
        """Records that are only matched with rules may be few, and lack much that the options name."""
        return isinstance(self.settings, PeriodSettings)

    def across(self, reading: Reading) -> pa.Table | None:
        """For `Query.across`."""
        return self.item_options.across(reading.intake.tally.sightings) if self.item_options else None

    def narrowed(self, query: Query, reading: Reading) -> Query:
        """With the categories of --across, and the items that each side may hold."""
        query = replace(query, across=self.across(reading))
        return self.side_files.sides.narrowed(query, reading.intake.tally.sightings.watched)

    @property
    def runner(self) -> Runner:
        return self.engine.runner

    def attempt(self, work: Callable[[], Outcome]) -> Outcome:
        try:
            return self.engine.attempt(work)
        except InputError as error:
            if self.item_options and (explained := self.item_options.explained(error)) is not error:
                raise explained from None
            raise

    def check_input(self) -> None:
        """Fail now, if a look at one file shows that the run would."""
        if self.addresses:
            largest = max(self.files, key=lambda file: file.size)
            source = self._source(self.files if self.request.is_baskets else [largest])
            require(source.files or self._source(self.files).files, f"{largest.path} is empty.")
        if is_submitted():  # YARN reports failure for a job that never starts Spark, as one with nothing to do would.
            self.engine.spark.session  # noqa: B018

    def _source(self, files: list[InputFile]) -> Source:
        if (paths := tuple(file.path for file in files)) not in self._sources:
            self._sources[paths] = Source.of_files(files or pandas_as_files(self.frame, self.request), self.request)
        return self._sources[paths]

    def _rows(self, files: list[InputFile], doing: str) -> AbstractContextManager[InputRows]:
        title = f"{doing} {counted(len(files), 'file') if files else self.settings.from_table or DATAFRAME}"
        if hasattr(self.frame, "sparkSession"):
            log.info(title)
            return nullcontext(self.engine.spark.table_rows(self.frame, files, self.request, self.layout))
        source = self._source(files)  # before Spark starts, which takes seconds
        if source.filter and not source.filter.step:
            self.engine.move_to_spark("only Spark can evaluate this --where")
        begin_stage(title, self.runner.done)
        return rows_of_files(self.runner, source)

    def scan(self, files: list[InputFile], scanner: Scanner[Digest]) -> Digest | None:
        with self._rows(files, "Scanning") as rows:
            return scan(rows.flow, scanner)

    def _take_in(self, files: list[InputFile], layout: Layout, step: Callable) -> Intake:
        with self._rows(files, "Reading") as rows:
            return take_in(rows._replace(flow=rows.flow.map(step)), layout)

    def _settle(self, files: list[InputFile]) -> None:
        """Complete the layout with what is settled, and `scan` the files for what is not."""
        if self._words:
            self.layout = replace(self.layout, finder=self._words.finder(partial(self.scan, files)))
        if self._attributes:
            columns = self._columns(files)
            chosen = self._attributes.settle(columns, self.layout.unnamed(columns.requested), partial(self.scan, files))
            self.layout = replace(self.layout, attributes=chosen)

    def _columns(self, files: list[InputFile]) -> InputColumns:
        if hasattr(self.frame, "sparkSession"):
            return self.engine.spark.table_rows(self.frame, files, self.request, self.layout).source.columns
        return self._source(files).columns

    @cached_property
    def _attributes(self) -> "AttributeOptions | None":
        if not self.settings.attributes:
            return None
        from ruletide.jobs.attributes import AttributeOptions

        return AttributeOptions(self.settings, self.settled)

    @cached_property
    def _words(self) -> "WordChoice | None":
        if not self.settings.words:
            return None
        from ruletide.jobs.words import WordChoice

        return WordChoice(self.settings, self.side_files, self.settled)

    def summary_of(self, reading: Reading | None) -> Summary:
        notes = [f"Passed over, as no data: {listing(self.passed_over, 20)}."] * bool(self.passed_over)
        notes += self._words.notes() if self._words else []
        notes += self._attributes.notes() if self._attributes and self._mines else []
        summary = Summary(notes=notes, engine=self.runner.name, engine_reason=self.engine.reason)
        if not reading:
            return summary
        tally = reading.intake.tally
        is_whole = self._mines and len(reading.files) == len(self.files)
        if self.item_options:
            notes += self.item_options.notes(tally.sightings, is_whole)
        notes += self.side_files.sides.notes(tally.sightings.watched) if is_whole else []
        return replace(summary, files=len(reading.files), rows=tally.rows, dropped=dict(tally.dropped))

    @property
    def whole_input(self) -> Reading:
        self.engine.kept = self.engine.kept or self._read_whole_input()
        return self.engine.kept

    def _read_whole_input(self) -> Reading:
        reading = self.read(self.files)
        if not reading.intake.tally.units:
            cause = f"No row meets --where {self.settings.where!r}" if self.settings.where else "The input has no rows"
            if reading.intake.tally.dropped[OUTSIZE]:
                cause = f"Every record has more than {counted(self.settings.max_record_size or 0, 'item')}"
            dropped = "".join(
                f", and {count:,} {why} were dropped" for why, count in reading.intake.tally.dropped.items()
            )
            raise InputError(f"{cause}{dropped}, so there is nothing to {self.command}.")
        if self.item_options and self._mines:
            self.item_options.check(reading.intake.tally.sightings)
        self.side_files.sides.check(reading.intake.tally.sightings.watched, reading.intake.chunks)
        return reading

    def read(self, files: list[InputFile], other_evidence: Iterable[Evidence] = (), step: Callable = iter) -> Reading:
        """`other_evidence` is what files that are not read now have shown about the order of day and month.

        The rows go through `step` before they are packed.
        """
        self._settle(files)
        intake = self._take_in(files, self.layout, step)
        own = merge_evidence(intake.tally.date_evidence.values())
        evidence = merge_evidence([own, *other_evidence])
        day_first = settle_order(evidence)
        if "either" in own and not day_first and self.layout.calendar:  # the first reading put the day first
            layout = replace(self.layout, calendar=replace(self.layout.calendar, day_first=False))
            intake = self._take_in(files, layout, step)
        return Reading(intake, files, day_first if "either" in evidence else None)

    def run(self, sink: Sink) -> tuple[Summary, dict[str, Any]]:
        """Put the tables in `sink`. Returns the summary, and what else the manifest should hold."""
        raise NotImplementedError

    def tables(
        self, names: Sequence[str], by: Mapping[str, pa.DataType], measures: Sequence[str] = (), labelled: bool = False
    ) -> Tables:
        """`labelled` asks for columns of labels even where the input has none."""
        labelled = labelled or self.layout.is_labelled
        schema = partial(
            table_schema, measures=measures, labelled=labelled, valued=bool(getattr(self.settings, "value", None))
        )
        own = {column.lower() for name in names for column in schema(name).names}
        for column in by:
            require(
                column.lower() not in own, f"The result tables have a column {column!r} of their own. Rename yours."
            )
        return Tables({name: schema(name, by) for name in names}, dict(by))


def _as_files_imply(settings: InputSettings, addresses: list[str]) -> InputSettings:
    """ARFF is a table of attributes unless the options say otherwise."""
    is_arff = addresses and all(split_name(address)[1] == ".arff" for address in addresses)
    is_bare = not any(getattr(settings, name) for name in LAYOUTS)
    return settings.model_copy(update={"attributes": True}) if is_arff and is_bare else settings


def key_types(types: Mapping[str, pa.DataType], columns: Iterable[str]) -> dict[str, pa.DataType]:
    """The types in which group and id columns are written: their own, if values survive the trip through text."""
    exact = (pa.types.is_signed_integer, pa.types.is_boolean, pa.types.is_date32, pa.types.is_floating)
    return {name: types[name] if any(test(types[name]) for test in exact) else TEXT for name in columns}


def addresses_in(data: Any) -> list[str]:
    if is_frame(data):
        return []
    given = list(data) if isinstance(data, list | tuple) else [data]
    require(
        given and data is not None, "Name the input: files, folders or globs, `input` in the job file, or --from-table."
    )
    require(
        all(isinstance(address, str | os.PathLike) for address in given),
        "The input must be a Spark or pandas DataFrame, or paths. For lists of items, pass "
        'pandas.DataFrame({"items": lists}) with items="items".',
    )
    return list(map(os.fspath, given))
