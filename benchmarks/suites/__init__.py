"""One module per section of docs/benchmarks.md. Each function in its `TABLES` prints one table."""
