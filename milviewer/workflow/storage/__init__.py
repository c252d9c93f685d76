"""Model and project files: their schema and its migrations."""
