"""The top pair rules of each store as a DuckDB self-join: `python -m ... INPUT OUT TOP PENALTY`.

On integer ids, each pair counted once, some stores at a time so that the hash tables stay small, and with a heap for
each store where a window would sort everything.
"""

import sys
from pathlib import Path

from tests.benchmarks.peers.duckdb_pairs import connect

STORES_AT_ONCE = 100

PREPARE = """
    CREATE TEMP TABLE stores AS
    SELECT (row_number() OVER (ORDER BY store) - 1)::INTEGER AS shop, store, count(*) AS records
    FROM baskets GROUP BY store;

    CREATE TEMP TABLE entries AS
    SELECT shop, id AS record, unnest(items) AS item FROM baskets JOIN stores USING (store);

    -- An item has a code in each store, so that two codes are a pair's whole key.
    CREATE TEMP TABLE items AS
    SELECT (row_number() OVER (ORDER BY shop, item))::INTEGER AS code, shop, item, count(*)::INTEGER AS count
    FROM entries GROUP BY shop, item ORDER BY code;

    CREATE OR REPLACE TEMP TABLE entries AS
    SELECT shop, record::INTEGER AS record, code FROM entries JOIN items USING (shop, item) ORDER BY shop;
"""

SOME_STORES = """
    COPY (
        WITH own AS (
            FROM entries WHERE shop BETWEEN {first} AND {last}
        ), own_items AS (
            FROM items WHERE shop BETWEEN {first} AND {last}
        ), pairs AS (
            SELECT low.code AS low, high.code AS high, count(*)::INTEGER AS count
            FROM own low JOIN own high ON low.record = high.record AND low.code < high.code
            GROUP BY ALL
        ), rules AS (
            SELECT low AS source, high AS target, count FROM pairs UNION ALL SELECT high, low, count FROM pairs
        ), scored AS (
            SELECT shop, source, target, rules.count, rules.count / (own_items.count + {penalty}::DOUBLE) AS score
            FROM rules JOIN own_items ON code = source
        ), floors AS (
            SELECT shop, list_min(max(score, {top})) AS least FROM scored GROUP BY shop
        ), best AS (
            SELECT scored.*,
                   row_number() OVER (PARTITION BY shop ORDER BY score DESC, count DESC, source, target) AS rank
            FROM scored JOIN floors USING (shop) WHERE score >= least QUALIFY rank <= {top}
        )
        SELECT store, 'all' AS period, rank, [sources.item] AS antecedent, [targets.item] AS consequent, score,
               best.count, sources.count AS antecedent_count, targets.count AS consequent_count, records
        FROM best JOIN stores USING (shop)
        JOIN own_items sources ON sources.code = source JOIN own_items targets ON targets.code = target
    ) TO '{file}' (FORMAT parquet)
"""


def main(data: Path, out: Path, top: int, penalty: float) -> None:
    database = connect(out)
    database.read_parquet(str(data / "*.parquet")).create_view("baskets")
    database.execute(PREPARE)
    for first in range(0, len(database.table("stores")), STORES_AT_ONCE):
        file, last = out / "rules" / f"{first}.parquet", first + STORES_AT_ONCE - 1
        database.execute(SOME_STORES.format(first=first, last=last, file=file, top=top, penalty=penalty))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4]))
