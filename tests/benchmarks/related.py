"""Whether the top pairs of Online Retail belong together, and hold next month: `python -m tests.benchmarks.related`."""

import re
from collections import Counter

import pandas as pd

import ruletide
from tests.benchmarks.datasets import real
from tests.benchmarks.quality import show

MONTHS = {"2011-01": "2011-02", "2011-04": "2011-05", "2011-07": "2011-08", "2011-10": "2011-11"}
RANKS = (100, 1000)
MOST_PRODUCTS = 100  # that have a telling word
LAYOUT = {"record": "InvoiceNo", "item": "StockCode"}
# The options of `mine`, and the column to sort its rules by.
RANKINGS = {
    "`direct`, λ = 2": ({"estimator": "direct:2"}, "score"),
    "Lift, c ≥ 10": ({"min_count": 10, "top": "all"}, "lift"),
    "G²": ({"measure": "log_likelihood_ratio", "min_lift": 1, "top": "all"}, "log_likelihood_ratio"),
    **{f"`surprise`, λ = {damping}": ({"estimator": f"surprise:{damping}"}, "score") for damping in (1, 2, 5)},
}


def telling_words(sales):
    names = sales.dropna(subset="Description").groupby("StockCode")["Description"].agg(lambda own: own.mode()[0])
    words = {item: set(re.findall("[A-Z]{3,}", name.upper())) for item, name in names.items()}
    uses = Counter(word for own in words.values() for word in own)
    return {item: {word for word in own if uses[word] <= MOST_PRODUCTS} for item, own in words.items()}


def pairs_of(sales, **options):
    rules = ruletide.mine(sales, **LAYOUT, **{"min_count": 2} | options).to_pandas().sort_values("rank")
    return rules.assign(pair=list(zip(rules.antecedent.str[0], rules.consequent.str[0], strict=True)))


def judged():
    sales = pd.concat(
        pd.read_csv(file, dtype={"InvoiceNo": str, "StockCode": str}) for file in real("online-retail").glob("*.csv")
    )
    sales = sales[sales.Quantity > 0]
    words, by_month = telling_words(sales), dict(list(sales.groupby(sales.InvoiceDate.str[:7])))
    rows = []
    for month, following in MONTHS.items():
        later = pairs_of(by_month[following], min_count=3, top="all")
        holding = set(later.pair[later["count"] >= 2 * later.expected])
        for name, (options, column) in RANKINGS.items():
            best = pairs_of(by_month[month], **options).nlargest(RANKS[-1], column).pair
            is_related = best.map(lambda pair: bool(words.get(pair[0], set()) & words.get(pair[1], set())))
            measures = {"Related": is_related, "Holds": best.isin(holding)}
            rows.append(
                {"Ranking": name}
                | {f"{what}, top {rank:,}": own[:rank].mean() for what, own in measures.items() for rank in RANKS}
            )
    return pd.DataFrame(rows).groupby("Ranking", sort=False).mean()


if __name__ == "__main__":
    show("Online Retail, the mean of four months", judged())
