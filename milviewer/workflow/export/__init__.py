"""Tables, overlays and reports to take away."""
