"""`--engine auto`, and what moves a job to Spark."""

import os

import pytest

import ruletide
from ruletide.runners import choosing
from ruletide.runners.choosing import Engine, is_spark_at_hand
from ruletide.runners.memory import allowed_bytes
from tests.mining import arrows, frame, table
from tests.saving import mount


@pytest.fixture
def sales(tmp_path):
    (tmp_path / "sales.csv").write_text("id,item\n1,a\n1,b\n2,a\n")
    return {"data": tmp_path / "sales.csv", "record": "id", "item": "item"}


@pytest.mark.parametrize("variable", ["SPARK_REMOTE", "PYSPARK_GATEWAY_PORT"])
def test_it_takes_the_spark_that_the_environment_names(variable, monkeypatch):
    monkeypatch.setattr(choosing, "is_spark_at_hand", is_spark_at_hand)
    monkeypatch.setattr("ruletide.runners.spark.session.active_session", lambda: None)
    assert Engine("auto").runner.name == "embedded"
    monkeypatch.setenv(variable, "unused")
    assert (Engine("auto").runner.name, Engine("embedded").runner.name) == ("spark", "embedded")


@pytest.mark.usefixtures("spark")
def test_it_takes_a_running_session(sales):
    summary = ruletide.mine(**sales).summary
    assert (summary.engine, summary.engine_reason) == ("spark", None)


@pytest.mark.parametrize("need", ["--where", "URI", "DataFrame", "catalog", "memory"])
def test_what_needs_spark_gets_it_or_is_refused(idle_spark, sales, need, tmp_path, lower_limits):
    frame(idle_spark, [["a", "b"], ["a"]]).createOrReplaceTempView("baskets")
    options = {
        "--where": sales | {"where": "sha1(item) != 'x'"},
        "URI": sales | {"data": mount(idle_spark, tmp_path) + "/sales.csv"},
        "DataFrame": {"data": idle_spark.table("baskets"), "items": "items"},
        "catalog": {"from_table": "baskets", "items": "items"},
        "memory": sales,
    }[need]
    if need == "memory":
        lower_limits(bytes_in_threads=0)
    with pytest.raises(ruletide.InputError, match=f"--engine embedded cannot run this job, because .*{need}"):
        ruletide.mine(**options, engine="embedded")
    summary = ruletide.mine(**options, out=tmp_path / "out").summary
    assert (summary.engine, need in summary.engine_reason) == ("spark", True)
    assert arrows(table(tmp_path / "out", "rules")) == ["b>a", "a>b"]


def test_memory_that_runs_out_after_reading_moves_the_job(idle_spark, sales):
    driver = os.getpid()

    def greedy(count, antecedent_count):
        if os.getpid() == driver:
            raise MemoryError
        return count / antecedent_count

    result = ruletide.mine(**sales, estimator=ruletide.Estimator("greedy", greedy))
    assert (arrows(result.to_pandas()), result.summary.engine) == (["b>a", "a>b"], "spark")


def test_an_embedded_result_is_written_to_a_uri_by_spark(idle_spark, sales, tmp_path):
    result = ruletide.mine(**sales)
    assert result.summary.engine == "embedded"
    result.write(mount(idle_spark, tmp_path) + "/out")
    assert arrows(table(tmp_path / "out", "rules")) == arrows(result.to_pandas()) == ["b>a", "a>b"]


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/jobs/one", {"jobs/one/memory.max": "max", "jobs/memory.max": "1000", "memory.max": "5000"}),
        ("5:cpu:/x\n4:memory:/docker/one", {"memory/memory.limit_in_bytes": "1000"}),
    ],
    ids=["version 2", "version 1"],
)
def test_a_containers_limit_is_found(tmp_path, groups, files):
    assert allowed_bytes(tmp_path) == float("inf")
    for name, content in {"proc/self/cgroup": groups, **{f"sys/fs/cgroup/{at}": files[at] for at in files}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    assert allowed_bytes(tmp_path) == 1000
