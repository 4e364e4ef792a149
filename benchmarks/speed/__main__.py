"""Runs the speed benchmarks: `python -m benchmarks.speed DATA`."""

from benchmarks.speed.run import main

main()
