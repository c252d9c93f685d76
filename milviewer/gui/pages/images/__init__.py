"""The Images page: the dataset as a grid to filter, sort and correct."""
