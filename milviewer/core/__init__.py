"""The few types that every layer uses."""
