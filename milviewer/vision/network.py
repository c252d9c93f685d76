"""Which network the backbone is, and its sizes."""

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
GRAPH_VERSION = 1
"""Raised whenever the graph's results change."""

PATCH = 14
GRID = 16
SIDE = PATCH * GRID
WIDTH = 384
