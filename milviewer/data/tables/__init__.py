"""Tables: reading rows, labels and splits, and writing CSV."""
