"""How far `discover` can be trusted, as Markdown tables: `python -m tests.benchmarks.findings`."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import ruletide
from tests.benchmarks.datasets import CHECKOUT, Datasets, real
from tests.benchmarks.quality import show
from tests.benchmarks.shuffling import shuffled

SEEDS = range(10)
# Chance leaves these sets room to plant in: the bakery has too few items, and mushroom no rare ones.
PLANTED_IN = ["Online Retail, November", "retail.dat", "Fruithut", "BMS2"]
PLANTED_RECORDS = [10, 20]
PARTED_SHARES = [0.8, 0.95]
BUNDLE_SIZES = [3, 4, 5, 6, 8] * 4


def real_sets(data):
    def stored(folder, **filters):
        return pa.array(list(map(sorted, pq.read_table(folder, **filters)["items"].to_pylist())))

    bakery = pd.read_csv(real("bakery.csv")).groupby("Transaction").Item.unique()
    lines = real("fruithut/baskets.txt").read_text("latin-1").splitlines()
    return {
        "Online Retail, November": stored(data.online_retail(by_month=True), filters=[("period", "=", "2011-11")]),
        "retail.dat": stored(data.fimi("retail.dat")),
        "Fruithut": pa.array([sorted(set(line.split())) for line in lines if line[:1].isdigit()]),
        "BMS2": stored(data.fimi("BMS2.txt")),
        "The bakery": pa.array(bakery.map(list)),
        "mushroom": stored(data.fimi("mushroom.dat")),
    }


def frame(records):
    return pd.DataFrame({"items": pd.arrays.ArrowExtensionArray(records)})


def discovered(records):
    return ruletide.discover(frame(records), items="items")


def pairs_in(result, name):
    rows = result.to_pandas(name)
    return set(map(frozenset, zip(rows.item, rows.other, strict=True)))


def bundles_in(result):
    return result.to_pandas("bundles").groupby("bundle").item.agg(frozenset)


def false_alarms(sets):
    def lists_any(records):
        result = discovered(records)
        rules = ruletide.mine(frame(records), items="items", significance=0.05).to_arrow("rules")
        found = {name: len(result.to_arrow(name)) > 0 for name in ("links", "substitutes")} | {"rules": len(rules) > 0}
        return found | {"any": any(found.values())}

    runs = {name: pd.DataFrame(lists_any(shuffled(records, seed)) for seed in SEEDS) for name, records in sets.items()}
    show(f"Shuffled runs of {len(SEEDS)} that list anything", pd.DataFrame({n: r.sum() for n, r in runs.items()}).T)


class Plot:
    """Shuffled records to plant in. No item is used twice."""

    def __init__(self, records, seed):
        self.records, self.random = list(map(set, shuffled(records, seed).to_pylist())), np.random.default_rng(seed)
        counts = Counter(item for record in self.records for item in record)
        self.commonest = sorted(counts, key=lambda item: (-counts[item], item))
        # Any two of these would meet about once at most, if all records were alike.
        self.unused = [item for item in self.commonest if 10 <= counts[item] <= len(self.records) ** 0.5]
        self.random.shuffle(self.unused)

    def items(self, count):
        return [self.unused.pop() for _ in range(count)]

    def together(self, size, records, share):
        """Each of some random records gets each of the items, with a chance of `share`."""
        items = self.items(size)
        for place in self.random.choice(len(self.records), records, replace=False):
            self.records[place].update(item for item in items if self.random.random() < share)
        return frozenset(items)

    def apart(self, pair, share):
        """A `share` of the records with both lose one. Three other items each join a tenth of those with either."""
        company = self.items(3)
        for record in (record for record in self.records if not record.isdisjoint(pair)):
            if record.issuperset(pair) and self.random.random() < share:
                record.remove(pair[self.random.integers(2)])
            record.update(item for item in company if self.random.random() < 0.1)
        return frozenset(pair)

    def discovered(self):
        return discovered(pa.array(list(map(sorted, self.records))))


def planted(sets):
    def share(wanted, found):
        return len(set(wanted) & set(found)) / len(wanted)

    rows = {name: {} for name in PLANTED_IN}
    for name, row in rows.items():
        for records in PLANTED_RECORDS:
            plot = Plot(sets[name], seed=records)
            links = [plot.together(2, records, 1) for _ in range(50)]
            bundles = [plot.together(size, 2 * records, 0.7) for size in BUNDLE_SIZES]
            result = plot.discovered()
            row[f"links, {records}"] = share(links, pairs_in(result, "links"))
            row[f"bundles, {records}"] = share(bundles, bundles_in(result))
        for parted in PARTED_SHARES:
            plot = Plot(sets[name], seed=0)
            substitutes = [plot.apart(plot.commonest[first : first + 2], parted) for first in range(0, 40, 2)]
            row[f"substitutes, {parted:.0%}"] = share(substitutes, pairs_in(plot.discovered(), "substitutes"))
    show("Share of what was planted that is found", pd.DataFrame(rows).T)


def as_they_are(sets):
    results = {name: discovered(records) for name, records in sets.items()}
    sizes = {
        name: {"links": len(result.to_arrow("links")), "bundles": len(bundles_in(result))}
        | {"substitutes": len(result.to_arrow("substitutes"))}
        for name, result in results.items()
    }
    show("Findings in the real sets", pd.DataFrame(sizes).T)

    category = pd.read_csv(real("fruithut/taxonomy.csv"), dtype=str).set_index("child").parent.to_dict()
    top = results["Fruithut"].to_pandas("substitutes")[:50]
    alike = (top.item.map(category) == top.other.map(category)).mean()
    print(f"\nOf Fruithut's top {len(top)} substitutes, {alike:.0%} share a category. Its first bundles:\n")
    names = dict(re.findall(r"^@ITEM=(\d+)=(.*)", real("fruithut/baskets.txt").read_text("latin-1"), re.MULTILINE))
    for rank, items in results["Fruithut"].to_pandas("bundles").query("bundle <= 10").groupby("bundle").item:
        print(f"{rank}.", ", ".join(items.map(names)))


if __name__ == "__main__":
    sets = real_sets(Datasets(CHECKOUT / "out" / "bench-data", scale=1, seed=0))
    for part in (as_they_are, planted, false_alarms):
        part(sets)
