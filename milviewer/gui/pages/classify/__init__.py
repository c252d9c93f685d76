"""The Classify page: new images through the model."""
