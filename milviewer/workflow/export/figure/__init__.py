"""A figure for a paper: top patterns, and pictures with their evidence."""
