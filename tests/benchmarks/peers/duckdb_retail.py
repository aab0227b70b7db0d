"""The top pair rules per month of Online Retail, from its CSV files: `python -m ... INPUT OUT TOP PENALTY`.

The files are read once, with their columns given so that none is sniffed, and invoices are numbered for the join.
"""

import sys
from pathlib import Path

from tests.benchmarks.peers.duckdb_pairs import connect, write_rules

COLUMNS = ["InvoiceNo", "StockCode", "Description", "Quantity", "InvoiceDate", "UnitPrice", "CustomerID", "Country"]
READ = """
    CREATE TEMP TABLE sales AS
    SELECT period, (dense_rank() OVER (ORDER BY invoice))::INTEGER AS record, item
    FROM (
        SELECT DISTINCT left(InvoiceDate, 7) AS period, InvoiceNo AS invoice, trim(StockCode) AS item
        FROM read_csv('{data}/*.csv', auto_detect = false, header = true, columns = {columns})
        WHERE Quantity > 0
    )
"""


def main(data: Path, out: Path, top: int, penalty: float) -> None:
    database = connect(out)
    database.execute(READ.format(data=data, columns=dict.fromkeys(COLUMNS, "VARCHAR") | {"Quantity": "INTEGER"}))
    for period, records in database.sql("SELECT period, count(DISTINCT record) FROM sales GROUP BY period").fetchall():
        entries = f"SELECT record, item FROM sales WHERE period = '{period}'"
        write_rules(database, entries, period, records, out, top, penalty)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4]))
