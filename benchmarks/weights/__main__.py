"""Fits the matcher's default weights: `python -m benchmarks.weights DATA [--write]`."""

from benchmarks.weights.run import main

main()
