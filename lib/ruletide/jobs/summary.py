"""What a run tells its user."""

from dataclasses import dataclass, field


@dataclass
class Summary:
    """What a run read, dropped and wrote. `notes` are sentences for the user."""

    files: int = 0
    rows: int = 0
    records: int = 0
    periods: int = 0
    rules: int = 0
    itemsets: int = 0
    recommendations: int = 0
    dropped: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # Of the periods, in a folder that held a result already.
    recomputed: list[str | None] = field(default_factory=list)
    unchanged: list[str | None] = field(default_factory=list)
    kept: list[str | None] = field(default_factory=list)
    removed: list[str | None] = field(default_factory=list)
    # For each ranking that chose its own parameter, the values that it chose.
    fitted: dict[str, list[float]] = field(default_factory=dict)
    engine: str = ""  # embedded or spark
    engine_reason: str | None = None  # why it took Spark, where none was asked for or running


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
