"""Which network the backbone is, and its sizes."""

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
WEIGHTS_FILE = "model.safetensors"
WEIGHTS_BYTES = 88_249_960
WEIGHTS_SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
DOWNLOAD_MEGABYTES = WEIGHTS_BYTES // 10**6
WEIGHTS_ADDRESS = f"https://huggingface.co/{REPOSITORY}/resolve/{REVISION}/{WEIGHTS_FILE}"

GRAPH_VERSION = 2
"""Raised whenever the graph's results change."""

PATCH = 14
GRID = 16
SIDE = PATCH * GRID
WIDTH = 384
