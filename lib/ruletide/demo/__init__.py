"""A run of ruletide that needs no data: `python -m ruletide.demo`."""
