"""Label tables: finding them, reading their columns, and applying them to a dataset."""
