"""Mine a generated newspaper for which city lies in which region, and measure three estimators against the truth."""

import shlex
from pathlib import Path

import click
import pyarrow.csv
import pyarrow.parquet

from ruletide.cli import ruletide, run_guarded
from ruletide.demo.newspaper import generate


@click.command(help=__doc__)
@click.argument("folder", default="out/demo", type=click.Path(path_type=Path))
@click.option("--engine", default="auto", help="As for `ruletide mine`.")
def demo(folder: Path, engine: str) -> None:
    articles, truth = generate()
    folder.mkdir(parents=True, exist_ok=True)
    articles_file, truth_file, out = (str(folder / name) for name in ("articles.parquet", "truth.csv", "result"))
    pyarrow.parquet.write_table(articles, articles_file)
    pyarrow.csv.write_csv(truth, truth_file)
    click.echo(
        f"This newspaper is generated: {len(articles):,} articles about {len(truth):,} invented cities, such as\n\n"
        f"  {articles['text'][0]}\n\n"
        "A rule A → B says that articles that name A tend to name B. It is true if the city A lies in the region B.\n"
    )
    mine = ["mine", articles_file, "--text", "text", "--time", "date", "--period", "half-year", "--truth", truth_file]
    mine += ["--estimator", "direct", "--estimator", "apriori", "--estimator", "additive"]
    mine += ["--ranks", "200,600,1500", "--top", "2000", "--trends", "--engine", engine, "--out", out]
    for command in (mine, ["report", out]):
        click.secho(f"$ ruletide {shlex.join(command)}\n", bold=True)
        ruletide(command, standalone_mode=False)
        click.echo()
    click.echo(f"Open {out}/report.html in a browser, and rate rules with: ruletide review {shlex.quote(out)}")


if __name__ == "__main__":
    run_guarded(demo)
