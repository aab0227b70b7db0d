"""Bringing up to date the tables that compare periods and groups, which rest on the records of them all."""

from ruletide.jobs.by_period import Mined, PeriodJob
from ruletide.jobs.reruns.changes import whole_table_files
from ruletide.jobs.sinks import Sink
from ruletide.jobs.summary import Summary
from ruletide.store.aids import COUNTS
from ruletide.store.folder import ResultFolder


def compare_units(job: PeriodJob, mined: Mined, summary: Summary, sink: Sink) -> None:
    reading = mined.reading
    if sink.stored and not (reading or summary.removed):
        _keep_all(job, sink.stored, sink)
        return
    # A run that compares nothing should not import these.
    from ruletide.jobs.comparisons.tables import put_comparisons
    from ruletide.jobs.comparisons.units import ComparedUnits

    chunks, across = (reading.intake.chunks, job.across(reading)) if reading else (job.runner.send([]), None)
    units = ComparedUnits(job, chunks, mined.sizes, sink.stored, set(summary.unchanged))
    if units.records:
        summary.notes += put_comparisons(units, mined.incomplete, across, sink)


def _keep_all(job: PeriodJob, stored: ResultFolder, sink: Sink) -> None:
    for table in job.compared_tables:
        for file in whole_table_files(stored, table):
            sink.keep(table, file)
    for file in stored.aid_files(COUNTS):
        sink.keep(COUNTS, file)
