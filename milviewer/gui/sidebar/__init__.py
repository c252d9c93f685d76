"""The panel on the left: the dataset, its classes, the score and the settings."""
