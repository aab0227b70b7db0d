"""Rules with several items on a side."""
