"""How good a ranking is: against known pairs, or against the next period."""
