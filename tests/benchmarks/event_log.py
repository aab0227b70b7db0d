"""Task times and shuffle sizes, from Spark's event log."""

import json
import shlex
from pathlib import Path
from typing import NamedTuple


class Task(NamedTuple):
    seconds: float
    shuffle_bytes_written: int
    shuffle_bytes_read: int


def environment(folder: Path) -> dict[str, str]:
    """Makes any session that a process starts log its events to one plain file in the folder."""
    folder.mkdir()
    settings = {"enabled": "true", "dir": folder.as_uri(), "compress": "false", "rolling.enabled": "false"}
    options = [word for name, value in settings.items() for word in ("--conf", f"spark.eventLog.{name}={value}")]
    return {"PYSPARK_SUBMIT_ARGS": shlex.join([*options, "pyspark-shell"])}


def tasks_between(folder: Path, start: float, end: float) -> list[Task]:
    """The tasks launched between two Unix times. The log is whole only when its session has stopped."""
    (file,) = folder.glob("[!.]*")
    with file.open() as lines:
        ended = [event for event in map(json.loads, lines) if event["Event"] == "SparkListenerTaskEnd"]
    return [
        _task(event["Task Metrics"])
        for event in ended
        if start <= event["Task Info"]["Launch Time"] / 1000 <= end and "Task Metrics" in event
    ]


def _task(metrics: dict) -> Task:
    read = metrics["Shuffle Read Metrics"]
    return Task(
        seconds=metrics["Executor Run Time"] / 1000,
        shuffle_bytes_written=metrics["Shuffle Write Metrics"]["Shuffle Bytes Written"],
        shuffle_bytes_read=read["Local Bytes Read"] + read["Remote Bytes Read"],
    )
