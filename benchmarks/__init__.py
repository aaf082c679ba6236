"""Measurements of the product from outside, as docs/benchmarks.md describes them."""
