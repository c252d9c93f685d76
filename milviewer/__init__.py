"""Learn image classes from folders, and see which regions made the model decide."""
