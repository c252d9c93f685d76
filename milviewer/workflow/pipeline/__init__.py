"""The stages from a dataset to a tested model, and their cache."""
