"""A trained model in use: classifying and explaining."""
