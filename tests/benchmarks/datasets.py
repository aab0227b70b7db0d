"""Every benchmark's input, prepared once and kept. Baskets are Parquet, with at least id, period and items."""

import hashlib
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from ruletide.demo import newspaper
from tests.benchmarks.generate import SHAPES, write_baskets

CHECKOUT = Path(__file__).resolve().parents[2]
FEWEST_RECORDS = 1_000


class MissingDataError(Exception):
    """A real data set is not on this machine, so its benchmark is skipped."""


@dataclass(frozen=True)
class Datasets:
    cache: Path
    scale: float
    seed: int

    @property
    def small(self) -> "Datasets":
        """The same sets at their smallest, for warming up."""
        return replace(self, scale=0)

    def scaled(self, records: int) -> int:
        return min(records, max(FEWEST_RECORDS, round(records * self.scale)))

    def generated(self, name: str = "standard", **changes: int) -> Path:
        shape = replace(SHAPES[name], **changes)
        shape = replace(shape, records=self.scaled(shape.records))
        return self._kept(name, (shape, self.seed), lambda folder: write_baskets(shape, self.seed, folder))

    def newspaper(self) -> Path:
        """articles.parquet and truth.csv, at the size of the paper's corpus."""
        size = newspaper.PAPER_SIZE | {"articles_per_period": self.scaled(newspaper.PAPER_SIZE["articles_per_period"])}

        def write(folder: Path) -> None:
            articles, truth = newspaper.generate(**size, seed=self.seed)
            pq.write_table(articles, folder / "articles.parquet", row_group_size=size["articles_per_period"])
            truth.to_pandas().to_csv(folder / "truth.csv", index=False)

        return self._kept("newspaper", (size, self.seed), write)

    def online_retail(self, by_month: bool) -> Path:
        period = "left(InvoiceDate, 7)" if by_month else "'all'"
        query = f"""
            SELECT InvoiceNo AS id, {period} AS period, list(DISTINCT trim(StockCode)) AS items
            FROM read_csv('{real("online-retail")}/*.csv', all_varchar = true)
            WHERE Quantity::DOUBLE > 0 GROUP BY ALL
        """
        return self._sampled("online-retail", query)

    def fimi(self, file: str) -> Path:
        """The four files part their items by spaces, by commas or by -1."""
        query = f"""
            SELECT row_number() OVER () AS id, 'all' AS period,
                   list_distinct([item FOR item IN regexp_extract_all(line, '[^\\s,]+') IF item != '-1']) AS items
            FROM read_csv('{real("fimi/" + file)}', delim = '|', header = false, columns = {{line: 'VARCHAR'}})
            WHERE len(items) > 0
        """
        return self._sampled(Path(file).stem, query)

    def fruithut(self) -> Path:
        query = f"""
            SELECT row_number() OVER () AS id, 'all' AS period, list_distinct(regexp_extract_all(line, '\\d+')) AS items
            FROM read_csv('{real("fruithut/baskets.txt")}', delim = '|', quote = '', columns = {{line: 'VARCHAR'}})
            WHERE line NOT LIKE '@%' AND len(items) > 0
        """
        return self._sampled("fruithut", query)

    def reuters_words(self) -> Path:
        """Those of five letters or more."""
        query = f"""
            SELECT row_number() OVER () AS id, 'all' AS period,
                   list_distinct(regexp_extract_all(lower(text), '[a-z]{{5,}}')) AS items
            FROM '{real("reuters.parquet")}' WHERE len(items) > 0
        """
        return self._sampled("reuters", query)

    def written(self, name: str, recipe: object, write: Callable[[Path], object]) -> Path:
        """The file that `write` makes, which is kept for as long as its `recipe` is the same."""
        return self._kept(name, recipe, lambda folder: write(folder / name)) / name

    def _sampled(self, name: str, query: str) -> Path:
        def write(folder: Path) -> None:
            records = self.scaled(len(_database().sql(query)))
            sample = f"FROM ({query}) ORDER BY hash(id), period LIMIT {records}"
            _database().sql(f"COPY (FROM ({sample}) ORDER BY period, id) TO '{folder / 'baskets.parquet'}'")

        return self._kept(name, (query, self.scale), write)

    def _kept(self, name: str, recipe: object, write: Callable[[Path], object]) -> Path:
        folder = self.cache / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:10]}"
        if not folder.exists():
            # Renamed only when whole, so that an interrupted run leaves nothing that looks finished.
            unfinished = folder.with_name(f"{folder.name}.unfinished")
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir(parents=True)
            write(unfinished)
            unfinished.rename(folder)
        return folder


def real(name: str) -> Path:
    path = Path(os.environ.get("RULETIDE_DATA", CHECKOUT.parent / "shared" / "data")).resolve() / name
    if not path.exists():
        raise MissingDataError(f"{name} is not in the folder that RULETIDE_DATA names")
    return path


def count_records(baskets: Path) -> int:
    return ds.dataset(baskets).count_rows()


def _database() -> duckdb.DuckDBPyConnection:
    """These inputs are small, so a query that would spill is a mistake, and should not fill the disk."""
    return duckdb.connect(config={"temp_directory": "", "memory_limit": "2GB"})
