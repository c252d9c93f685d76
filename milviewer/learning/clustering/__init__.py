"""Scaling the instances and clustering them."""
