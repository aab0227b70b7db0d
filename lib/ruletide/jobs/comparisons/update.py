"""Bringing up to date the tables that compare periods and groups, which rest on the records of them all."""

from ruletide.jobs.by_period import Mined, PeriodJob
from ruletide.jobs.reruns.changes import whole_table_files
from ruletide.jobs.sinks import Sink
from ruletide.jobs.summary import Summary
from ruletide.store.aids import COUNTS, RECORDS
from ruletide.store.folder import ResultFolder


def compare_units(job: PeriodJob, mined: Mined, summary: Summary, sink: Sink) -> None:
    reading, unchanged, stores_records = mined.reading, set(summary.unchanged), job.stores_records and sink.takes_aids
    if sink.stored and not (reading or summary.removed):
        _keep_all(job, sink.stored, sink)
        return
    # A run that compares nothing should not import these.
    from ruletide.jobs.comparisons.histories import put_histories
    from ruletide.jobs.comparisons.stored_records import with_stored_records

    chunks, sizes = reading.intake.chunks if reading else job.runner.send([]), mined.sizes
    if stores_records:
        chunks, sizes = with_stored_records(job.runner, chunks, sizes, unchanged, sink)
    if sizes:
        across = job.across(reading) if reading else None
        summary.notes += put_histories(job.runner, chunks, sizes, mined.incomplete, unchanged, sink, across)


def _keep_all(job: PeriodJob, stored: ResultFolder, sink: Sink) -> None:
    for table in job.compared_tables:
        for file in whole_table_files(stored, table):
            sink.keep(table, file)
    for aid in (COUNTS, *[RECORDS] * job.stores_records):
        for file in stored.aid_files(aid):
            sink.keep(aid, file)
