"""The Spark session: the user's own wherever there is one, or else a quiet local one sized to the machine."""

import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
import pyspark
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from ruletide.errors import InputError, RuletideError

_INSTALL_JAVA = "install Java 17 and put it on PATH, or point JAVA_HOME to it."
_CATALOG = "spark.sql.catalogImplementation"
_LOCAL_SETTINGS = {
    "spark.app.name": "ruletide",
    "spark.master": "local[*]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.shuffle.compress": "false",  # packed records hardly shrink, and the disk is local
    # Checksums tell whether an executor that was lost has left other output, and here none can be lost.
    "spark.shuffle.checksum.enabled": "false",
    "spark.sql.shuffle.orderIndependentChecksum.enabled": "false",
    "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch": "false",
    "spark.buffer.pageSize": "4m",  # or each sort, however short, starts by clearing 64 MB
    "spark.sql.execution.arrow.maxBytesPerBatch": str(16 << 20),
    "spark.buffer.size": str(1 << 20),
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.session.timeZone": "UTC",
}

log = logging.getLogger(__name__)


def active_session() -> SparkSession | None:
    """This thread's, or else the process's."""
    with suppress(PySparkException):
        return SparkSession.active()
    return None


def is_connect(spark: SparkSession) -> bool:
    return not isinstance(spark, SparkSession)


def get_session(catalog: bool = False) -> SparkSession:
    """With `catalog`, a session that is created here has a lasting one. An existing session stays as it is."""
    if session := active_session():
        return session
    if "SPARK_REMOTE" in os.environ:
        return SparkSession.builder.getOrCreate()
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        return SparkSession.builder.config(map=_lasting_catalog() if catalog else {}).getOrCreate()
    return local_session(catalog)


def _lasting_catalog() -> dict[str, Any]:
    """The settings for Hive's metastore, unless the user has chosen a catalog or Spark was built without Hive."""
    SparkContext._ensure_initialized()
    jvm: Any = SparkContext._jvm
    has_hive = jvm.org.apache.spark.util.Utils.classIsLoadable("org.apache.spark.sql.hive.HiveSessionStateBuilder")
    # Where no metastore is configured Hive embeds Derby, which would leave a derby.log in the working folder.
    jvm.System.getProperties().putIfAbsent("derby.stream.error.file", os.devnull)
    return {_CATALOG: SparkConf().get(_CATALOG, "hive" if has_hive else "in-memory")}


def local_session(catalog: bool = False) -> SparkSession:
    check_java()
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    conf = SparkConf().setAll(list(_LOCAL_SETTINGS.items()))
    # Python workers do the counting, so the JVM needs only a modest share of the memory.
    conf.set("spark.driver.memory", f"{max(1024, psutil.virtual_memory().total // 4 >> 20)}m")
    conf.set("spark.sql.shuffle.partitions", str(2 * (os.cpu_count() or 1)))
    log.info("Starting Spark")
    # Failures reach the user as exceptions, so the JVM's own output is only of use if it does not start.
    with tempfile.TemporaryFile("w+") as output:
        try:
            gateway = SparkContext._gateway or launch_gateway(conf, {"stdout": output, "stderr": output})
        except RuntimeError:
            output.seek(0)
            raise RuletideError(f"Spark did not start: {' '.join(output.read().split())[-400:]}") from None
    SparkContext._ensure_initialized(gateway=gateway)
    with _private_scratch(gateway.jvm):
        SparkContext(conf=conf.setAll(list(_lasting_catalog().items())) if catalog else conf)
    return SparkSession.builder.getOrCreate()


@contextmanager
def _private_scratch(jvm: Any) -> Iterator[None]:
    """As it starts, Spark makes folders to cache and shuffle records in, and leaves their mode to the umask."""
    roots = list(jvm.org.apache.spark.util.Utils.getConfiguredLocalDirs(SparkConf()._jconf))

    def folders() -> set[Path]:
        return {folder for root in roots for folder in Path(root).glob("blockmgr-*")}

    earlier = folders()
    yield
    for folder in folders() - earlier:
        with suppress(PermissionError, FileNotFoundError):  # that of another Spark, which started meanwhile
            folder.chmod(0o700)


def check_java() -> None:
    # The Arrow library in Spark 3.5 needs a constructor that Java 21 dropped.
    suitable = range(8, 21) if pyspark.__version__.startswith("3.") else range(17, sys.maxsize)
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=os.path.join(home, "bin") if home else None)
    if not java:
        place = f"in JAVA_HOME ({home})" if home else "on PATH"
        raise RuletideError(f"Spark needs Java, and there is none {place}: {_INSTALL_JAVA}")
    answer = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
    version = re.search(r'version "(?:1\.)?(\d+)', answer)
    if not version or int(version[1]) not in suitable:
        found = f"Java {version[1]}" if version else "it fails"
        raise RuletideError(f"Spark {pyspark.__version__} cannot run on {java} ({found}): {_INSTALL_JAVA}")


def explain(error: Exception) -> None:
    """Raise what a task had to tell the user, without Spark's wrapping."""
    if isinstance(error, RuletideError):
        return
    text = str(error)
    if found := re.search(r"^\s*ruletide\.errors\.InputError: (.*)", text, re.MULTILINE):
        raise InputError(found[1]) from None
    if re.search(r"DirectByteBuffer.<init>\(long, int\) not available|getSubject is (not )?supported", text):
        raise RuletideError(f"This Spark cannot run on so new a Java: {_INSTALL_JAVA}") from error
    if "indeterminate output" in text:
        raise RuletideError("An executor was lost, and Spark cannot repeat its work exactly. Run again.") from error
    if found := re.search(r"No module named '([\w.]+)'", text):
        raise RuletideError(
            f"The executors cannot import {found[1]}. Install it there, or ship the environment that "
            "`make dist` builds with --archives."
        ) from error
    if found := re.search(r"No space left on device|File too large|Disk quota exceeded|Permission denied", text):
        raise RuletideError(f"A task could not write: {found[0]}. Mend that, and run again.") from error


if __name__ == "__main__":  # so that `make test` can say in one sentence that Java is missing
    try:
        check_java()
    except RuletideError as problem:
        sys.exit(str(problem))
