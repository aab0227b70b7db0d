"""Real Spark servers on loopback, started and stopped by the tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
import venv
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pyspark

from tests.setups import QUICK_JVM

HOST = "127.0.0.1"
SPARK_HOME = Path(pyspark.__file__).parent
CHECKOUT = Path(__file__).parents[2]


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def wait_until(is_ready: Callable[[], object], log: Path) -> None:
    deadline = time.monotonic() + 120
    while not is_ready():
        assert time.monotonic() < deadline, f"gave up waiting:\n{log.read_text()[-3000:]}"
        time.sleep(0.2)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def kill_tree(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


@contextmanager
def running(command: list, log: Path, environment: dict[str, str]) -> Iterator[psutil.Popen]:
    with log.open("w") as output:
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=output, cwd=log.parent, env=environment)
        try:
            yield process
        finally:
            kill_tree(process)
            process.wait()


@contextmanager
def connect_server(folder: Path) -> Iterator[str]:
    """Yields the address for SPARK_REMOTE."""
    port, log = free_port(), folder / "connect.log"
    command = [SPARK_HOME / "bin/spark-submit", "--master", "local[2]"]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    for setting in (f"connect.grpc.binding.address={HOST}", f"connect.grpc.binding.port={port}", "ui.enabled=false"):
        command += ["--conf", f"spark.{setting}"]
    own = {"SPARK_HOME": str(SPARK_HOME), "SPARK_LOCAL_IP": HOST, "PYSPARK_PYTHON": sys.executable}
    with running(command, log, {**os.environ, **own, "SPARK_LOCAL_DIRS": str(folder)}):
        wait_until(lambda: is_listening(port), log)
        yield f"sc://{HOST}:{port}"


def without_checkout() -> list[str]:
    """Put before a command, this shows it an empty folder in the checkout's place, where the system allows that."""
    prefix = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', str(CHECKOUT)]
    if shutil.which("unshare") and not subprocess.run([*prefix, "true"], capture_output=True).returncode:
        return prefix
    warnings.warn("No mount namespaces here: the checkout is off the executors' paths, but not hidden.", stacklevel=1)
    return []


class Cluster:
    """A standalone master and two workers, which have a copy of Spark and a Python with no packages."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.home = shutil.copytree(SPARK_HOME, folder / "spark")
        venv.create(folder / "python", symlinks=True)
        self.python = folder / "python/bin/python"
        self.environment = {name: os.environ[name] for name in ("JAVA_HOME", "LD_LIBRARY_PATH") if name in os.environ}
        self.environment |= {
            "PATH": os.pathsep.join([str(self.python.parent), os.path.dirname(shutil.which("java") or ""), os.defpath]),
            "SPARK_HOME": str(self.home),
            "SPARK_LOCAL_IP": HOST,
            "SPARK_LOCAL_DIRS": str(folder),
            "SPARK_SCALA_VERSION": next(self.home.glob("jars/spark-core_*")).name.split("_")[1].split("-")[0],
            "JAVA_TOOL_OPTIONS": QUICK_JVM,
            "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
        }
        hidden = without_checkout()

        def start(role: str, name: str, *options: object) -> psutil.Popen:
            command = [*hidden, self.home / "bin/spark-class", f"org.apache.spark.deploy.{role.lower()}.{role}"]
            command += ["--host", HOST, "--webui-port", free_port(), *options]
            return stack.enter_context(running(command, folder / f"{name}.log", self.environment))

        port, log = free_port(), folder / "master.log"
        self.url = f"spark://{HOST}:{port}"
        start("Master", "master", "--port", port)
        wait_until(lambda: is_listening(port), log)
        self.workers = [
            start("Worker", name, "--cores", 1, "--memory", "2g", "--work-dir", folder / name, self.url)
            for name in ("worker-1", "worker-2")
        ]
        wait_until(lambda: log.read_text().count("Registering worker") >= 2, log)

    def can_import(self, module: str) -> bool:
        command = [self.python, "-c", f"import {module}"]
        return not subprocess.run(command, env=self.environment, cwd=self.home, capture_output=True).returncode

    def submit(self, dist: Path, job: str, arguments: list[str], executors: int) -> psutil.Popen:
        """The driver, too, has nothing but what `make dist` built."""
        command = [str(self.home / "bin/spark-submit"), "--master", self.url, "--properties-file", "spark-cluster.conf"]
        for setting in (f"driver.host={HOST}", "ui.enabled=false", "log.level=INFO", f"cores.max={executors}"):
            command += ["--conf", f"spark.{setting}"]
        return psutil.Popen(
            [*command, f"jobs/{job}.py", *arguments],
            cwd=dist,
            env=self.environment | {"PYTHONPATH": str(dist / "unpacked")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def kill_executor(self, number: str) -> None:
        for process in (child for worker in self.workers for child in worker.children()):
            with suppress(psutil.NoSuchProcess):
                if f"--executor-id {number} " in " ".join(process.cmdline()):
                    kill_tree(process)
