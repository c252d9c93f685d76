"""Splits, cross-validation and metrics."""
