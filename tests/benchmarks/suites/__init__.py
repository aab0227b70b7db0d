"""The benchmarks. Each is a function that takes a `Bench` and yields rows, and its docstring is its help."""
