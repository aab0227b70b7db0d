"""For each setup, a function that runs one of the jobs there."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

from ruletide.cli import ruletide
from ruletide.runners.spark.session import get_session
from tests.setups.servers import CHECKOUT, Cluster, connect_server, kill_tree

Runner = Callable[[str, list[str]], None]


def in_this_process(job: str, arguments: list[str]) -> None:
    ruletide([job, *arguments], standalone_mode=False)


@contextmanager
def local(folder: Path) -> Iterator[Runner]:
    get_session()  # and leave it to the tests that follow
    yield in_this_process


@contextmanager
def connect(folder: Path) -> Iterator[Runner]:
    with connect_server(folder) as address, patch.dict(os.environ, SPARK_REMOTE=address), get_session() as spark:
        assert not hasattr(spark, "_jsc")
        yield in_this_process


@contextmanager
def cluster(folder: Path) -> Iterator[Runner]:
    dist = shutil.copytree(CHECKOUT / "dist", folder / "dist")
    (dist / "unpacked").mkdir()
    subprocess.run(["tar", "-xf", dist / "environment.tar.gz", "-C", dist / "unpacked"], check=True)
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, folder, ignore_errors=True)  # it grows to gigabytes
        machines = Cluster(folder, stack)
        assert machines.can_import("json")
        assert not any(map(machines.can_import, ("ruletide", "numpy", "pyarrow")))

        def submit(job: str, arguments: list[str]) -> None:
            """`mine` loses the executor that is given the first task after the input has been read and cached."""
            # Unpacking the environment is most of an executor's time, so the other jobs get one.
            driver = machines.submit(dist, job, arguments, executors=2 if job == "mine" else 1)
            stack.callback(kill_tree, driver)
            log, is_mining, is_killed = "", False, False
            for line in driver.stdout:
                log += line
                is_mining |= bool(re.search(r"Mining [\d,]+ records", line))
                if is_mining and not is_killed and (task := re.search(r"Starting task .*executor (\d+)", line)):
                    machines.kill_executor(task[1])
                    is_killed = True
            problems = "\n".join(line for line in log.splitlines() if " INFO " not in line)
            assert driver.wait() == 0, problems
            assert job != "mine" or "Lost executor" in log, problems

        yield submit
