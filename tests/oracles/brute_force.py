"""One period's rules and itemsets by listing every subset of every record: for small inputs only.

As in the formulas, c records hold both sides of a rule and n hold its antecedent.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cache
from itertools import combinations, permutations
from typing import NamedTuple

from scipy.stats import beta

from tests.oracles.chance import model_of

Items = tuple[str, ...]
Record = frozenset[str]

PREDICTIVE_BINS = 100


class Rule(NamedTuple):
    antecedent: Items
    consequent: Items
    score: float
    count: int
    antecedent_count: int
    consequent_count: int


class Metric(NamedTuple):
    rank: int
    hits: int
    true_rules: int
    recall: float | None
    precision: float | None


def rules(
    records: Iterable[Iterable[str]],
    estimator: str,
    parameters: tuple[float, ...],
    *,
    top: int | None = None,
    top_per_antecedent: int | None = None,
    max_antecedent: int | None = 1,
    max_consequent: int | None = 1,
    keep_redundant: bool = False,
    antecedents: Iterable[str] | None = None,
    consequents: Iterable[str] | None = None,
    min_count: int = 1,
    min_support: float = 0,
    min_confidence: float = 0,
    min_lift: float = 0,
    also: Callable[[Items, Items, int], bool] = lambda *_: True,
) -> list[Rule]:
    """The rules in their total order. `None` lifts a limit, and allows every item on a side. `also` filters."""
    if estimator == "shared" and (max_antecedent, max_consequent) != (1, 1):
        raise ValueError("shared is for pair rules only")
    sets = [frozenset(record) for record in records]
    every_item = frozenset().union(*sets)
    left = every_item if antecedents is None else frozenset(antecedents)
    right = every_item if consequents is None else frozenset(consequents)

    @cache
    def holding(items: Items) -> int:
        return sum(record.issuperset(items) for record in sets)

    def passes_filters(c: int, n: int, consequent_count: int) -> bool:
        return (
            c >= min_count
            and Fraction(c, len(sets)) >= Fraction(str(min_support))
            and Fraction(c, n) >= Fraction(str(min_confidence))
            and Fraction(c * len(sets), n * consequent_count) >= Fraction(str(min_lift))
            and (estimator != "apriori" or c > parameters[0])
        )

    observed = Counter(
        (antecedent, consequent)
        for record in sets
        for antecedent in subsets(record & left, max_antecedent)
        for consequent in subsets((record & right).difference(antecedent), max_consequent)
    )
    histogram = confidence_histogram(sets) if estimator == "predictive" else Counter()

    @cache
    def score(evidence: float, n: int) -> float:
        return formula(estimator, parameters, evidence, n, histogram)

    found, chance = [], model_of(*sets) if estimator == "surprise" else None
    for (antecedent, consequent), c in observed.items():
        n = holding(antecedent)
        if passes_filters(c, n, holding(consequent)) and also(antecedent, consequent, c):
            evidence = float(shared_weight(sets, *antecedent, *consequent, right)) if estimator == "shared" else c
            rated = (
                round(c / (chance.expected(antecedent, consequent) + parameters[0]), 8)
                if chance
                else score(evidence, n)
            )
            found.append(Rule(antecedent, consequent, rated, c, n, holding(consequent)))

    if not keep_redundant:
        found = without_redundant(found)
    return first_per_antecedent(in_total_order(found), top_per_antecedent)[:top]


def metrics(
    records: Iterable[Iterable[str]],
    truth: Iterable[tuple[str, str]],
    estimator: str,
    parameters: tuple[float, ...],
    ranks: Iterable[int],
) -> list[Metric]:
    """Recall and precision at each rank, among the pairs that the truth can judge. 0/0 is `None`."""
    sets = [frozenset(record) for record in records]
    true_pairs = {(antecedent, consequent) for antecedent, consequent in truth}
    ranking = rules(
        sets,
        estimator,
        parameters,
        antecedents=[antecedent for antecedent, _ in true_pairs],
        consequents=[consequent for _, consequent in true_pairs],
    )
    true_rules = len(true_pairs & {pair for record in sets for pair in permutations(record, 2)})
    measured = []
    for rank in ranks:
        listed = ranking[:rank]
        hits = sum(rule.antecedent + rule.consequent in true_pairs for rule in listed)
        recall = hits / true_rules if true_rules else None
        measured.append(Metric(rank, hits, true_rules, recall, hits / len(listed) if listed else None))
    return measured


def subsets(items: Iterable[str], largest: int | None) -> Iterator[Items]:
    """Every non-empty subset of at most `largest` items, each sorted."""
    ordered = sorted(items)
    for size in range(1, (len(ordered) if largest is None else largest) + 1):
        yield from combinations(ordered, size)


def formula(estimator: str, parameters: tuple[float, ...], c: float, n: int, histogram: Counter[int]) -> float:
    match estimator, parameters:
        case "direct" | "shared", [penalty]:
            return c / (n + penalty)
        case "apriori" | "mle", _:
            return c / n
        case "additive", [mu]:
            return (c + mu) / (n + 2 * mu)
        case "beta", [a, b]:
            return (c + a) / (n + a + b)
        case "lower-bound", [alpha]:
            return float(beta.ppf(alpha, c + 1, n - c + 1))
        case "predictive", _:
            return predictive_accuracy(int(c), n, histogram)
    raise ValueError(f"no formula for {estimator} with the parameters {parameters}")


def shared_weight(records: list[Record], antecedent: str, consequent: str, allowed_consequents: Record) -> Fraction:
    """w: each record of the antecedent is split among its allowed consequents, evenly and then three times by w."""
    offers = [(record & allowed_consequents) - {antecedent} for record in records if antecedent in record]
    weights = {item: Fraction(1) for offer in offers for item in offer}
    for _ in range(1 + 3):
        weights = {
            item: sum(weight / sum(weights[rival] for rival in offer) for offer in offers if item in offer)
            for item, weight in weights.items()
        }
    return weights[consequent]


def confidence_histogram(records: list[Record]) -> Counter[int]:
    """How many of the observed ordered pairs fall in each bin of confidence, before any filter or constraint."""
    item_counts = Counter(item for record in records for item in record)
    pair_counts = Counter(pair for record in records for pair in permutations(record, 2))
    return Counter(
        min(PREDICTIVE_BINS - 1, PREDICTIVE_BINS * c // item_counts[antecedent])
        for (antecedent, _), c in pair_counts.items()
    )


def predictive_accuracy(c: int, n: int, histogram: Counter[int]) -> float:
    """The posterior mean over bin midpoints, in fractions so that nothing underflows. C(n, c) cancels."""
    prior = {Fraction(2 * index + 1, 2 * PREDICTIVE_BINS): pairs for index, pairs in histogram.items()}
    posterior = {midpoint: pairs * midpoint**c * (1 - midpoint) ** (n - c) for midpoint, pairs in prior.items()}
    mean = sum(midpoint * weight for midpoint, weight in posterior.items()) / sum(posterior.values())
    return round(float(mean), 12)


def without_redundant(found: list[Rule]) -> list[Rule]:
    """Keep a rule only if it scores strictly above each one with its consequent and a part of its antecedent."""
    scores = {(rule.antecedent, rule.consequent): rule.score for rule in found}
    return [
        rule
        for rule in found
        if all(
            rule.score > scores[part, rule.consequent]
            for part in subsets(rule.antecedent, len(rule.antecedent) - 1)
            if (part, rule.consequent) in scores
        )
    ]


def in_total_order(found: list[Rule]) -> list[Rule]:
    return sorted(found, key=lambda rule: (-rule.score, -rule.count, rule.antecedent, rule.consequent))


def first_per_antecedent(ordered: list[Rule], limit: int | None) -> list[Rule]:
    seen: defaultdict[Items, int] = defaultdict(int)
    kept = []
    for rule in ordered:
        seen[rule.antecedent] += 1
        if limit is None or seen[rule.antecedent] <= limit:
            kept.append(rule)
    return kept


def itemsets(
    records: Iterable[Iterable[str]],
    kind: str = "closed",
    min_size: int = 2,
    max_size: int | None = None,
    top: int | None = 10_000,
    min_count: int = 1,
    min_support: float = 0,
) -> list[tuple[Items, int]]:
    """Each listed itemset with its count, in order. Records without items are not counted."""
    sets = [set(record) for record in records if record]
    counts = Counter(part for record in sets for part in subsets(record, None))
    least = max(min_count, Fraction(str(min_support)) * len(sets))
    frequent = {items: count for items, count in counts.items() if count >= least}
    counts_of_larger = defaultdict(list)
    for items, count in frequent.items():
        for smaller in combinations(items, len(items) - 1):
            counts_of_larger[smaller].append(count)

    def is_listed(items: Items) -> bool:
        larger = counts_of_larger[items]
        is_of_kind = {"frequent": True, "closed": frequent[items] not in larger, "maximal": not larger}[kind]
        return is_of_kind and min_size <= len(items) <= (max_size or len(items))

    ordered = sorted(filter(is_listed, frequent), key=lambda items: (-frequent[items], len(items), items))
    return [(items, frequent[items]) for items in ordered[:top]]
