"""The docs' examples run, and their tables match the declarations."""

import re
import shlex
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from nbclient import NotebookClient

from ruletide import cli
from ruletide.demo.__main__ import demo
from ruletide.demo.newspaper import generate
from ruletide.runners.choosing import Engine
from ruletide.schema import TABLES
from ruletide.scores.estimators import BUILT_IN
from ruletide.scores.measures import MEASURES
from ruletide.settings import EvaluateSettings, MineSettings
from tests.docs import options
from tests.mining import random_records
from tests.searching import mined_table

ROOT = Path(__file__).parents[2]


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.MULTILINE | re.DOTALL)


@pytest.fixture
def examples_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 120, 300), "D")
    sales = pd.DataFrame({"date": days, "product": random_records(random, 300, 20)}).explode("product")
    sales.assign(name=sales["product"].replace("i1", "tea")).to_csv("sales.csv", index_label="invoice")
    sales.assign(qty=1, price=2.5).rename(columns={"product": "sku"}).to_excel("q2.xlsx", index_label="invoice")
    skus = [f"i{number}" for number in range(20)]
    products = pd.DataFrame({"sku": skus, "name": [sku.upper() for sku in skus], "category": ["Bags", "Mugs"] * 10})
    products.to_excel("products.xlsx", index=False)
    articles, truth = generate(periods=3, articles_per_period=300, cities=40, regions=5)
    pq.write_table(articles, "articles.parquet")
    truth.to_pandas().to_csv("cities.csv", index=False)


def test_the_readmes_example_prints_what_it_shows(capsys):
    exec(blocks("README.md", "python")[0], {})
    assert capsys.readouterr().out.strip() == blocks("README.md", "text")[0].strip()


@pytest.mark.usefixtures("spark")
@pytest.mark.parametrize("page", ["docs/estimators.md", "docs/moving.md", "docs/recommending.md"])
def test_python_examples_hold(page):
    examples = blocks(page, "python")
    assert examples
    exec("\n".join(examples), {})


@pytest.mark.usefixtures("examples_input")
@pytest.mark.parametrize(
    "page", ["README.md", "docs/findings.md", "docs/itemsets.md", "docs/evaluation.md", "docs/recommending.md"]
)
def test_commands_run(page, capsys):
    run_commands(page, capsys)


def test_the_tutorial_and_its_notebook_run_on_some_days_of_their_data(data_dir, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    days = sorted((data_dir / "online-retail").glob("2011-1[01]-0[3-6].csv"))
    pd.concat(pd.read_csv(day, parse_dates=["InvoiceDate"]) for day in days).to_excel("Online Retail.xlsx", index=False)
    run_commands("docs/tutorial.md", capsys)
    cells = nbformat.read(ROOT / "notebooks" / "tutorial.ipynb", as_version=4).cells
    exec("\n".join(cell.source for cell in cells if cell.cell_type == "code"), names := {})
    assert names["result"].summary.unchanged == ["2011-10", "2011-11"]
    assert set(names["companions"].item_label) == {"RED RETROSPOT CHARLOTTE BAG"}


def run_commands(page, capsys):
    script = "".join(blocks(page, "sh")).replace("\\\n", "")
    lines = [shlex.split(line, comments=True) for line in script.splitlines()]
    # `review` serves until it is stopped; the browser tests cover it.
    commands = [words[1:] for words in lines if words[0] == "ruletide" and words[1] != "review"]
    assert commands
    for command in commands:
        cli.ruletide(command, standalone_mode=False)
        assert len(capsys.readouterr().out) > 20


def test_the_demo_ends_by_naming_the_report_and_the_review(engine, tmp_path, capsys):
    demo([str(tmp_path), "--engine", engine], standalone_mode=False)
    printed = capsys.readouterr().out
    assert "generated" in printed
    assert "Recall" in printed
    assert re.search(f"Engine +{engine}", printed)
    assert re.search(r"report\.html.*ruletide review", printed.splitlines()[-1])
    assert (tmp_path / "result" / "report.html").exists()


@pytest.mark.parametrize("entries", [100, 10_000], ids=["split", "whole"])
def test_the_example_of_a_miner_runs(engine, lower_limits, entries):
    exec(blocks("docs/architecture.md", "python")[0], names := {})
    lower_limits(entries_in_a_task=entries, entries_in_a_thread=entries)
    records = list(map(set, random_records(np.random.default_rng(0), 100, 20)))
    schema, lists = pa.schema({"item": pa.string(), "length": pa.int64()}), pa.array(list(map(list, records)))
    found = mined_table(Engine(engine).runner, names["LongestRecord"](), lists, "longest", schema)
    longest = {item: max(len(record) for record in records if item in record) for item in set().union(*records)}
    assert dict(found.to_pandas().values) == longest


def test_the_notebook_runs(tmp_path):
    notebook = nbformat.read(ROOT / "notebooks" / "experiment.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": str(tmp_path)}}).execute()
    assert any("p_value" in str(cell.get("outputs")) for cell in notebook.cells)


def test_job_files_are_valid():
    assert MineSettings.load({"config": ROOT / "conf" / "retail.toml"}).trends
    assert EvaluateSettings.load({"config": ROOT / "conf" / "paper.toml", "truth": "t.csv"}).tune_at == 4000


def test_the_pages_name_all_that_is_declared():
    assert text("docs/options.md") == options.page()
    assert all(f"| `{name}` |" in text("docs/estimators.md") for name in BUILT_IN)
    tables = text("docs/tables.md")
    assert all(f"`{name}`" in tables for name in MEASURES)
    for name, columns in TABLES.items():
        assert ", ".join(columns) in re.search(rf"^\| `{name}` .*", tables, re.MULTILINE)[0]


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", text(page)):
            file = page.parent / target if target else page
            assert file.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", text(file), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], anchor
