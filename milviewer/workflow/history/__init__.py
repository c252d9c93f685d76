"""The last runs of a study, and how any two of them compare."""
