"""Measures milviewer beside its peers: ``python -m benchmarks.accuracy`` and ``.speed``."""
