"""The commands that run jobs, as a user meets them."""

import json
import os
import shlex
import subprocess
import sys

import click
import pandas as pd
import pytest
from click.testing import CliRunner

from ruletide.cli import HOMES, main, ruletide
from tests.mining import table

COMMANDS = [ruletide.get_command(None, name) for name in HOMES]


@pytest.fixture
def sales(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sales.csv").write_text("id,item,day\n1,tea,2024-01-01\n1,jam,2024-01-01\n2,tea,2024-01-31\n")
    return "mine sales.csv --record id --item item --out out"


def run(command, capsys):
    with pytest.raises(SystemExit) as ending:
        main(command.split())
    printed = capsys.readouterr()
    return ending.value.code, printed.out, printed.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--min-support 10", "--min-count"),
        ("--top 0", "--top should be greater than or equal to 1, or all"),
        ("--time day", "--time needs --period"),
        ("--time day --period fortnight", "'half-year'"),
        ("--time dya --period month", "Did you mean 'day'? Choose from: id, item, day"),
        ("--items item", "different layouts"),
        ("--estimator shared --max-antecedent 2", "for pair rules"),
        ("--classic", "--min-support"),
        ("--measure lfit", "Did you mean 'lift'"),
        ("--by count", "column 'count' of their own"),
        ("--truth absent.csv", "no file absent.csv"),
        ("--encoding klingon", "no --encoding klingon"),
        ("--config absent.toml", "Cannot read the job file"),
        ("--to-tables a`;b", "cannot start a table's name"),
        ("--to-tables ${env:HOME}.sales_", "cannot start a table's name"),
        ("--to-tables analytics..", "cannot start a table's name"),
        ("--out .", "not a ruletide result"),
    ],
)
def test_wrong_options_fail_before_spark_starts(sales, capsys, monkeypatch, options, message):
    monkeypatch.setattr("ruletide.runners.spark.runner.get_session", lambda *_: pytest.fail("Spark was started"))
    command = sales.removesuffix(" --out out") if "--out" in options else sales
    status, _, error = run(f"{command} {options}", capsys)
    assert (status, error.count("\n")) == (2, 1)
    assert message in error
    assert os.listdir() == ["sales.csv"]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
def test_an_option_that_takes_one_value_is_refused_twice(command, capsys):
    for option in command.params:
        if isinstance(option, click.Option) and not (option.multiple or option.is_flag):
            name = option.opts[0]
            status, _, error = run(f"{command.name} absent {name} 1 {name}=2", capsys)
            assert (status, error) == (2, f"Error: {name} takes one value, and was given 2 times. Give it once.\n")


def test_a_weight_is_refused_twice(capsys):
    assert "one weight twice" in run("show absent --weight words=1 --weight words=0", capsys)[2]


def test_recommend_chooses_the_estimator_as_show_does(sales, capsys):
    def used(name):
        shown = json.loads(run(f"show out --estimator {name} --format json", capsys)[1])
        printed = run(f"recommend out sales.csv --estimator {name} --out next --json", capsys)[1]
        assert f"under {shown[0]['ranking']}." in json.loads(printed)["notes"][0]
        return {(rule["ranking"], rule["parameter"] == 5) for rule in shown}

    run(f"{sales} --estimator direct:5 --estimator direct --estimator additive:5", capsys)
    assert used("direct") == {("direct", False)}
    assert used("direct:5") == {("direct:5", True)}
    assert used("additive:5") == {("additive", True)}


def test_the_command_line_wins_over_the_job_file(sales, tmp_path, capsys):
    (tmp_path / "job.toml").write_text(
        'input = "sales.csv"\nrecord = "id"\nitem = "item"\ntop = 9\nfold-case = true\nout = "out"\n'
    )
    status, printed, _ = run("mine --config job.toml --top 1 --json", capsys)
    assert (status, json.loads(printed)["rules"]) == (0, 1)
    assert json.loads((tmp_path / "out" / "manifest.json").read_text())["settings"]["fold_case"]


@pytest.mark.usefixtures("spark")
def test_an_error_in_a_task_reaches_the_user_as_one_line(sales, tmp_path, capsys):
    run(sales + " --time day --period month", capsys)
    with (tmp_path / "sales.csv").open("a") as file:
        file.write("3,tea,someday\n")
    status, _, error = run(sales + " --time day --period month", capsys)
    assert status == 2
    assert error.splitlines()[-1].startswith("Error: The date 'someday' in ")
    assert len(table("out", "rules")) == 2


def test_help_imports_nothing_heavy():
    script = "import sys, ruletide.cli as c; c.ruletide(['mine', '--help'], standalone_mode=False); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"--top-per-antecedent", "lower-bound"} <= set(printed)
    assert not {"pyspark", "numba", "pandas", "scipy", "pyarrow"} & set(printed)


@pytest.mark.parametrize("name", ["sales.csv", "sales.parquet"])
def test_an_embedded_job_imports_only_what_it_uses(sales, name):
    pd.read_csv("sales.csv").to_parquet("sales.parquet")
    script = "import atexit, sys, ruletide.cli as c; atexit.register(lambda: print(*sys.modules)); c.main()"
    command = [sys.executable, "-c", script, *sales.replace("sales.csv", name).split(), "--engine", "embedded"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert {"Wrote", "pyarrow"} <= set(printed)
    assert not {"pyspark", "py4j", "scipy.sparse", "sqlglot", "flask", "plotly", "pandas"} & set(printed)


def test_show_imports_only_what_it_uses(discovery):
    script = "import atexit, sys, ruletide.cli as c; atexit.register(lambda: print(*sys.modules)); c.main()"
    printed = subprocess.run(
        [sys.executable, "-c", script, "show", discovery], capture_output=True, text=True, check=True
    ).stdout.split()
    assert {"Findings", "pyarrow"} <= set(printed)
    assert not {"pydantic", "numba", "scipy", "pandas", "jinja2", "xlsxwriter"} & set(printed)


def test_executors_import_no_library_of_the_interface():
    modules = "runners.spark.runner jobs.mine_tasks jobs.evaluate_tasks jobs.comparisons.histories jobs.recommend.tasks"
    modules += " jobs.itemsets_tasks"
    script = f"import sys, {', '.join('ruletide.' + name for name in modules.split())}; print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"click", "rich", "pydantic", "flask", "jinja2", "plotly"} & set(printed)


def test_missing_java_gets_one_sentence(sales, tmp_path):
    environment = os.environ | {"JAVA_HOME": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-m", "ruletide", *sales.split(), "--engine", "spark"],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("Error: Spark needs Java")) == (1, 1)
    assert "Traceback" not in done.stderr


def test_a_wrong_column_in_a_condition_gets_no_stack_trace(sales):
    command = [sys.executable, "-m", "ruletide", *sales.split(), "--where", "lower(itm) = 'tea'"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "The columns are: id, item, day" in done.stderr
    assert len(done.stderr) < 600


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
def test_help_groups_the_options_and_ends_with_examples_that_parse(command):
    assert not (command.sections and "Other" in command.grouped(command.params))
    examples = CliRunner().invoke(ruletide, [command.name, "--help"]).stdout.partition("\nExamples:\n")[2]
    assert examples
    for _, name, *arguments in (shlex.split(line.partition(" > ")[0]) for line in examples.splitlines()):
        assert command.make_context(name, arguments).info_name == command.name
