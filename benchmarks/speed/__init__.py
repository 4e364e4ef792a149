"""The speed benchmarks. docs/performance.md explains them."""
