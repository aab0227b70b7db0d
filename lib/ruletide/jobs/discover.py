"""`discover`: what goes together, what stands in for what, and what changed. It is `mine`, with more tables."""

from typing import Any

from ruletide.jobs.discover_tasks import DiscoveryMiner
from ruletide.jobs.mine import Mining
from ruletide.jobs.mine_tasks import RuleMiner
from ruletide.miners.miner import Miner
from ruletide.settings import DiscoverSettings, MineSettings

FINDINGS = ["links", "bundles", "substitutes", "companions"]


class Discovering(Mining):
    command = "discover"
    main_table = "links"
    writes_report = True

    def __init__(self, data: Any, settings: DiscoverSettings) -> None:
        fixed = {"estimator": "surprise", "trends": bool(settings.time or settings.period_column)}
        super().__init__(data, MineSettings.load(settings.model_dump(exclude_unset=True) | fixed))

    @property
    def table_names(self) -> list[str]:
        return [*super().table_names, *FINDINGS, *["contrasts"] * bool(self.settings.trends or self.settings.by)]

    def miner(self, rule_miner: RuleMiner) -> Miner:
        return DiscoveryMiner(rule_miner)
