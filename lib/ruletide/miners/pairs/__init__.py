"""The search for pair rules. Start at sweep.py."""
