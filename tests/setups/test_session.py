"""Sessions that ruletide starts itself, each in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pyspark
import pytest

from tests.setups.servers import CHECKOUT, HOST, SPARK_HOME

SUBMIT = [SPARK_HOME / "bin/spark-submit", "--master", "local[1]"]
START = "from ruletide.runners.spark.session import get_session\nspark = get_session(catalog=True)\n"
LIST_SCRATCH = """
import os, pathlib, ruletide
os.umask(0o022)
rules = ruletide.mine("baskets.txt", engine="spark").rules
rules.repartition(2).collect()
scratch = pathlib.Path("scratch")
for file in scratch.rglob("*"):
    if file.is_file() and file.name.startswith(("rdd_", "shuffle_")):
        steps = [file, *file.parents][:-2]
        print("private" if any(step.stat().st_mode & 0o055 == 0 for step in steps) else "open")
"""


def run(folder, command, **environment):
    environment = os.environ | {"SPARK_LOCAL_IP": HOST, "PYSPARK_PYTHON": sys.executable} | environment
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def printed_by(script, folder, launcher=(sys.executable,), **environment):
    (folder / "script.py").write_text(script)
    done = run(folder, [*launcher, "script.py"], **environment)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout.split()


def test_a_table_saved_by_a_local_session_is_there_for_a_submitted_job(tmp_path):
    printed_by(START + "spark.range(3).write.saveAsTable('kept')", tmp_path)
    assert "rows=3" in printed_by(START + "print(f'rows={spark.table(\"kept\").count()}')", tmp_path, SUBMIT)
    assert sorted(os.listdir(tmp_path)) == ["metastore_db", "script.py", "spark-warehouse"]


def test_the_users_choice_of_catalog_stands(tmp_path):
    setting = "spark.sql.catalogImplementation"
    launcher = [*SUBMIT, "--conf", f"{setting}=in-memory"]
    assert "in-memory" in printed_by(START + f"print(spark.conf.get('{setting}'))", tmp_path, launcher)


def test_other_users_cannot_read_the_records_in_scratch_files(tmp_path):
    (tmp_path / "baskets.txt").write_text("tea jam\ntea jam bun\n")
    assert set(printed_by(LIST_SCRATCH, tmp_path, SPARK_LOCAL_DIRS=str(tmp_path / "scratch"))) == {"private"}


@pytest.mark.skipif(not pyspark.__version__.startswith("3."), reason="Spark 4 runs on Java 21")
@pytest.mark.parametrize(
    "launcher",
    [
        [sys.executable, "-m", "ruletide", "mine"],
        pytest.param([*SUBMIT, CHECKOUT / "jobs/mine.py"], marks=pytest.mark.slow),
    ],
    ids=["own", "submit"],
)
def test_spark_35_on_java_21_gets_one_sentence(tmp_path, launcher):
    java = Path(os.environ["RULETIDE_JAVA_21"])
    (tmp_path / "baskets.txt").write_text("tea jam\ntea jam bun\n")
    done = run(tmp_path, [*launcher, "baskets.txt", "--engine", "spark", "--out", "out"], JAVA_HOME=str(java))
    [error] = (line for line in (done.stdout + done.stderr).splitlines() if line.startswith("Error: "))
    assert (done.returncode, "cannot run on" in error, "install Java 17" in error) == (1, True, True)
    # spark-submit gives the job's output on stdout, and Spark's own log on stderr.
    assert "Traceback" not in (done.stdout if launcher[0] == SUBMIT[0] else done.stdout + done.stderr)
