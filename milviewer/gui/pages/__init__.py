"""The six pages. They draw from the session, and never call each other."""
