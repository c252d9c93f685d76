"""Bags in, arrays out: the multiple-instance method."""
