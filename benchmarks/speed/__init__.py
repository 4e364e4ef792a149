"""The speed benchmarks: `python -m benchmarks.speed DATA`. Each module states its method."""
