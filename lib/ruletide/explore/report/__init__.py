"""One HTML file about a result, which opens offline and can be mailed."""

from ruletide.explore.report.page import write_report

__all__ = ["write_report"]
