"""Which estimator `evaluate` found best, and how sure that is, in words."""

from typing import Any

import pyarrow.compute as pc

from ruletide.explore.contents import Contents, Selection
from ruletide.explore.grids import text
from ruletide.store.folder import ResultFolder

# The leader was picked from the same scores, so its one-sided tests get half of the usual 5%.
CLEAR_P_VALUE = 0.025
OUTCOMES = {
    "recall": "its top {rank:,} rules find {mean:.1%} of the true rules",
    "held_out_confidence": "its top {rank:,} rules hold {mean:.1%} of the time in records they were not mined from",
}

Mean = dict[str, Any]


def group_verdicts(contents: Contents, groups: list[Selection]) -> list[str]:
    """A paragraph for each of `groups`, under its name."""
    names = ("".join(f"{text(column)} {text(value)}: " for column, value in own.group) for own in groups)
    sentences = (verdict(contents.folder, own.in_group) for own in groups)
    return [name + " ".join(own) for name, own in zip(names, sentences, strict=True)]


def verdict(folder: ResultFolder, group: pc.Expression) -> list[str]:
    """Sentences about one group. The first names the best estimator and says how sure that is."""
    means = standings(folder, group)
    if not means:
        return ["No estimator could be scored here, so none can be called the best."]
    best, name = means[0], _quoted(means[0]["estimator"])
    average = f", on average over {best['periods']:,} periods" * (best["periods"] > 1)
    outcome = OUTCOMES[best["measure"]].format(**best) + average
    if len(means) == 1:
        return [f"{name} is the only estimator scored: {outcome}."]
    lead, doubt = _lead(folder, group, means)
    return [f"{name} {lead}: {outcome}.", doubt, *_on_recommending(folder, group)]


def standings(folder: ResultFolder, group: pc.Expression) -> list[Mean]:
    """The estimators' means at the rank that was tuned for, or else the nearest to it, best first."""
    means = _means(folder, group & pc.field("measure").isin(list(OUTCOMES)))
    tuned_at = folder.manifest.get("tune_at", 0)
    rank = min((row["rank"] for row in means), key=lambda rank: (abs(rank - tuned_at), rank), default=None)
    return [row for row in means if row["rank"] == rank]


def sole_leader(means: list[Mean]) -> str | None:
    return means[0]["estimator"] if len(means) > 1 and means[0]["mean"] > means[1]["mean"] else None


def _means(folder: ResultFolder, where: pc.Expression) -> list[Mean]:
    rows = folder.read("means", None, where).to_pylist() if folder.has("means") else []
    return sorted(rows, key=lambda row: -row["mean"])


def _lead(folder: ResultFolder, group: pc.Expression, means: list[Mean]) -> tuple[str, str]:
    best, *others = means
    if tied := [row["estimator"] for row in others if row["mean"] == best["mean"]]:
        return f"ties for best with {_listed(tied)}", "These scores cannot tell them apart."
    runner_up = f"Next is {_quoted(others[0]['estimator'])}, with {others[0]['mean']:.1%}."
    if best["periods"] < 2:
        return "scores best, but one period cannot show whether that is chance", runner_up
    own = (pc.field("estimator") == best["estimator"]) & (pc.field("rank") == best["rank"])
    p_values = {row["baseline"]: row["p_value"] for row in folder.read("comparison", None, group & own).to_pylist()}
    clear = {name for name, p_value in p_values.items() if p_value is not None and p_value < CLEAR_P_VALUE}
    close = [row["estimator"] for row in others if row["estimator"] not in clear]
    if not close:
        return "is the best estimator, and beats every other by more than chance", runner_up
    if not clear:
        return "scores best, but its lead over each other estimator could be chance", runner_up
    lead = f"scores best, and beats {len(clear)} of the {len(others)} other estimators by more than chance"
    return lead, f"{runner_up} The lead over {_listed(close)} could be chance."


def _on_recommending(folder: ResultFolder, group: pc.Expression) -> list[str]:
    means = _means(folder, group & (pc.field("measure") == "hit_rate"))
    if not (name := sole_leader(means)):
        return []
    return [
        f"For recommending, {_quoted(name)} scores best: an item hidden from a record is among its "
        f"{means[0]['rank']:,} suggestions {means[0]['mean']:.1%} of the time. That lead is not tested."
    ]


def _listed(names: list[str]) -> str:
    *others, last = map(_quoted, names)
    return f"{', '.join(others)} and {last}" if others else last


def _quoted(name: str) -> str:
    """Most estimators are named by plain words."""
    return f"“{text(name)}”"
