"""The table of backbones, and the sizes that they share."""

from dataclasses import dataclass

WEIGHTS_FILE = "model.safetensors"

PATCH = 14
GRID = 16
SIDE = PATCH * GRID

ORIGINAL_GRAPH = 2
STEADY_GRAPH = 3
"""Raised whenever the graph's results change."""


@dataclass(frozen=True)
class Network:
    """One of DINOv2's published sizes, at a pinned revision."""

    size: str
    revision: str
    weights_bytes: int
    weights_sha256: str
    width: int
    seconds: float
    """About how long one core takes for a picture."""
    graph_version: int = STEADY_GRAPH

    @property
    def title(self) -> str:
        return f"DINOv2-{self.size}"

    @property
    def repository(self) -> str:
        return f"facebook/dinov2-{self.size}"

    @property
    def megabytes(self) -> int:
        return self.weights_bytes // 10**6

    @property
    def address(self) -> str:
        return f"https://huggingface.co/{self.repository}/resolve/{self.revision}/{WEIGHTS_FILE}"


SMALL = Network(
    "small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    88_249_960,
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    width=384,
    seconds=0.1,
)
BASE = Network(
    "base",
    "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    346_345_912,
    "d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
    width=768,
    seconds=0.33,
)
NETWORKS = {network.size: network for network in (SMALL, BASE)}
