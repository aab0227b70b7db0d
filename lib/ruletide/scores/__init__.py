"""From counts to scores, measures and ranks."""
