"""Plots that several pages share, and saving them."""
