"""ruletide and its peers side by side, answers compared: `python -m tests.benchmarks --list`."""
