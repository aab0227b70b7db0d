"""Slow, plain ways to the same answers. They import nothing of ruletide, so they cannot share its mistakes."""
