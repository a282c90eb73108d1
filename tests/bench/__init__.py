"""Benchmarks: each module has `benchmarks(bench)`, which yields its comparisons."""
