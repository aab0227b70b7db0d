"""What `show`, `rate`, `review` and `report` share. Nothing here starts Spark."""

from ruletide.explore.result import StoredResult, open_result

__all__ = ["StoredResult", "open_result"]
