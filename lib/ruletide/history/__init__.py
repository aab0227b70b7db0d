"""How rules change: their counts in every period, and their trends."""
