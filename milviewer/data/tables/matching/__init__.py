"""Pairing the rows of a table with the images that they name."""
