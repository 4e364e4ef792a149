"""Runs the catalogue benchmark: `python -m benchmarks.catalogues DATA`."""

from benchmarks.catalogues.run import main

main()
