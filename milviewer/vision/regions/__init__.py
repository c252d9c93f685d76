"""Cutting a picture into regions, and describing each by a vector."""
