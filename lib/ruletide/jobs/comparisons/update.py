"""Bringing up to date the tables that compare periods and groups, which rest on the records of them all."""

from ruletide.jobs.by_period import Mined, PeriodJob
from ruletide.jobs.reruns.changes import whole_table_files
from ruletide.jobs.reruns.keep_stored import stored_units
from ruletide.jobs.sinks import Sink
from ruletide.jobs.summary import Summary
from ruletide.store.aids import COUNTS
from ruletide.store.folder import ResultFolder


def compare_units(job: PeriodJob, mined: Mined, summary: Summary, sink: Sink) -> None:
    reading, sizes, unchanged = mined.reading, mined.sizes, set(summary.unchanged)
    if sink.stored and not (reading or summary.removed):
        _keep_all(job, sink.stored, sink)
        return
    # A run that compares nothing should not import these.
    from ruletide.jobs.comparisons.histories import put_histories
    from ruletide.jobs.comparisons.unread import Unread

    unread = None
    if sink.stored and (periods := unchanged - {unit.period for unit in sizes}):
        records = {unit: count for unit, count in stored_units(sink.stored).items() if unit.period in periods}
        unread = Unread(job, sink.stored, records) if records else None
    if sizes or unread:
        chunks, across = (reading.intake.chunks, job.across(reading)) if reading else (job.runner.send([]), None)
        summary.notes += put_histories(job.runner, chunks, sizes, unread, mined.incomplete, unchanged, sink, across)


def _keep_all(job: PeriodJob, stored: ResultFolder, sink: Sink) -> None:
    for table in job.compared_tables:
        for file in whole_table_files(stored, table):
            sink.keep(table, file)
    for file in stored.aid_files(COUNTS):
        sink.keep(COUNTS, file)
