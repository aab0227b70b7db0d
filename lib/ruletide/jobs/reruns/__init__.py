"""A run into a stored result: what has changed in the input, and which periods stay."""
