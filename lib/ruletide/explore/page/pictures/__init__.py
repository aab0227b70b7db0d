"""What the scripts in static/pictures/ need beyond the stored tables."""

from collections.abc import Callable

import pyarrow as pa

from ruletide.explore.contents import Contents, Selection
from ruletide.explore.page.pictures.movers import movers, trend_tallies
from ruletide.explore.page.pictures.scores import score_grids, verdicts

DERIVED: dict[str, Callable[[Contents, Selection], pa.Table | None]] = {
    "movers": movers,
    "trend_tallies": trend_tallies,
    "verdicts": verdicts,
    "score_grids": score_grids,
}
