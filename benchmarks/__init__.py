"""Measurements of the product from outside. docs/benchmarks.md has the method and the latest figures.

Start reading at `__main__.py`, which lists the parts. A part is a function that yields `results.Row`s. The parts share:

- `corpora` and `notes`: what is searched;
- `workload` and `writers`: what is done to it;
- `daemon`: the product under test;
- `baselines`: what its times are compared with.
"""
