"""Finding the near-copies among pictures."""
