"""What a study starts from: sources, edits and labels."""
