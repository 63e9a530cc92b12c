"""Measurements. Each runs from the checkout as `python -m benchmarks.NAME`."""
