"""One row of the Markdown table of results, and whether it meets its target."""

from dataclasses import dataclass

from tests.benchmarks.timing import Timing

GIGABYTE = 1e9
COLUMNS = ["Benchmark", "Work", "Seconds", "GB", "Against", "Seconds", "GB", "Result", "Target", "Met", "Answers"]


@dataclass
class Verdict:
    result: str = ""
    target: str = ""
    # None: there is no target, or a capped peer leaves it open.
    met: bool | None = None


@dataclass
class Row:
    work: str
    ours: Timing | None = None
    other: Timing | None = None
    verdict: Verdict | None = None
    answers: str = ""

    def markdown(self, benchmark: str) -> str:
        verdict = self.verdict or Verdict()
        met = {True: "yes", False: "**no**", None: "unknown" if verdict.target else ""}[verdict.met]
        against = self.other.name if self.other else ""
        answers = "not compared" if self.other and self.other.failure else self.answers
        figures = [*_cells(self.ours), against, *_cells(self.other)]
        return _line([benchmark, self.work, *figures, verdict.result, verdict.target, met, answers])


def header() -> str:
    return _line(COLUMNS) + "\n" + _line(["---"] * len(COLUMNS))


def speed_up(ours: Timing, peer: Timing, target: float | None = None) -> Verdict:
    """How many times faster than the peer. A capped peer gives a lower bound."""
    if peer.runs:
        return at_least(peer.seconds / ours.seconds, target, "× as fast")
    if peer.at_least_seconds is None:
        return Verdict("the peer failed", at_least(0, target, "× as fast").target, True if target else None)
    bound = at_least(peer.at_least_seconds / ours.seconds, target, "× as fast")
    return Verdict(f"over {bound.result}", bound.target, bound.met or None)


def time_share(ours: Timing, other: Timing, target: float) -> Verdict:
    return at_most(ours.seconds / other.seconds, target, "× the time")


def at_least(value: float, target: float | None, unit: str) -> Verdict:
    if target is None:
        return Verdict(f"{value:.2f}{unit}")
    return Verdict(f"{value:.2f}{unit}", f"≥ {target:g}{unit}", value >= target)


def at_most(value: float, target: float, unit: str) -> Verdict:
    return Verdict(f"{value:.2f}{unit}", f"≤ {target:.3g}{unit}", value <= target)


def _cells(timing: Timing | None) -> list[str]:
    if timing is None or not timing.runs:
        return [timing.failure if timing else "", ""]
    once = " (one run)" if len(timing.runs) == 1 else ""
    return [f"{timing.seconds:.2f}{once}", f"{timing.peak_bytes / GIGABYTE:.1f}" if timing.peak_bytes else ""]


def _line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"
