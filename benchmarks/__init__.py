"""stepgrad beside its peers. Run `python -m benchmarks` in a checkout."""
