"""The top pair rules per period as a DuckDB self-join: `python -m ... INPUT OUT TOP PENALTY`.

One period at a time, on integer ids, each pair counted once, and with a top-N where a window would sort everything.
"""

import sys
from pathlib import Path

import duckdb

ONE_PERIOD = """
    CREATE OR REPLACE TEMP TABLE entries AS {entries};

    CREATE OR REPLACE TEMP TABLE items AS
    SELECT (row_number() OVER (ORDER BY item))::INTEGER AS code, item, count(*) AS count FROM entries GROUP BY item;

    CREATE OR REPLACE TEMP TABLE entries AS SELECT record, code FROM entries JOIN items USING (item);

    COPY (
        WITH pairs AS (
            SELECT low.code AS low, high.code AS high, count(*) AS count
            FROM entries low JOIN entries high ON low.record = high.record AND low.code < high.code
            GROUP BY ALL
        ), rules AS (
            SELECT low AS source, high AS target, count FROM pairs UNION ALL SELECT high, low, count FROM pairs
        ), best AS (
            SELECT source, target, rules.count, rules.count / (items.count + {penalty}::DOUBLE) AS score
            FROM rules JOIN items ON code = source
            ORDER BY score DESC, rules.count DESC, source, target
            LIMIT {top}
        )
        SELECT '{period}' AS period,
               row_number() OVER (ORDER BY score DESC, best.count DESC, source, target) AS rank,
               [sources.item] AS antecedent, [targets.item] AS consequent, score, best.count,
               sources.count AS antecedent_count, targets.count AS consequent_count, {records} AS records
        FROM best JOIN items sources ON sources.code = source JOIN items targets ON targets.code = target
    ) TO '{file}' (FORMAT parquet)
"""


def connect(out: Path) -> duckdb.DuckDBPyConnection:
    (out / "rules").mkdir(parents=True)
    spill = {"temp_directory": str(out / "spill"), "max_temp_directory_size": "30GB"}
    return duckdb.connect(config={**spill, "preserve_insertion_order": False})


def write_rules(
    database: duckdb.DuckDBPyConnection, entries: str, period: str, records: int, out: Path, top: int, penalty: float
) -> None:
    """`entries` is a query for the period's distinct pairs of record and item."""
    file = out / "rules" / f"{period}.parquet"
    database.execute(
        ONE_PERIOD.format(entries=entries, period=period, records=records, file=file, top=top, penalty=penalty)
    )


def main(data: Path, out: Path, top: int, penalty: float) -> None:
    database = connect(out)
    database.read_parquet(str(data / "*.parquet")).create_view("baskets")
    for period, records in database.sql("SELECT period, count(*) FROM baskets GROUP BY period").fetchall():
        entries = f"SELECT id AS record, unnest(items) AS item FROM baskets WHERE period = '{period}'"
        write_rules(database, entries, period, records, out, top, penalty)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4]))
