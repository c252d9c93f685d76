"""The settings that decide an image's regions and their vectors."""

from dataclasses import dataclass, replace

from milviewer.core.options import Checked, option
from milviewer.vision.backbones.network import NETWORKS, ORIGINAL_GRAPH, SMALL, Network

MOST_DETAIL = 12


@dataclass(frozen=True)
class RegionSettings(Checked):
    features: str = option(
        "dinov2",
        str,
        "Describe regions by",
        "DINOv2 is far more accurate. Classic features are faster and need no download.",
        choices=(("dinov2", "DINOv2"), ("classic", "Colour and texture")),
    )
    segmentation: str = option(
        "slic",
        str,
        "Cut pictures into",
        "How classic features divide a picture. DINOv2 finds its own regions.",
        choices=(("slic", "Even patches"), ("felzenszwalb", "Natural shapes"), ("grid", "A grid")),
    )
    regions: int | None = option(
        None,
        int,
        "Regions in a picture",
        "About how many regions each picture, or each tile of it, is cut into.",
        bounds=(2, 200),
    )
    detail: int = option(
        1,
        int,
        "Detail",
        "Reads a photo as this many tiles along its longer side, to see small things. Slower.",
        bounds=(1, MOST_DETAIL),
    )
    backbone: str = option(
        "small",
        str,
        "Size of DINOv2",
        "Base is more accurate. It takes three or four times as long, and is a larger download.",
        choices=tuple((size, size.capitalize()) for size in NETWORKS),
    )
    extraction: str = option(
        "steady",
        str,
        "DINOv2's regions",
        "Steady is more accurate. Original is what models of format 1 were trained with.",
        choices=(("steady", "Steady"), ("original", "Original")),
    )

    @property
    def network(self) -> Network:
        network = NETWORKS[self.backbone]
        # The original graph's one scale for all tokens cannot hold a larger network's outliers.
        original = self.extraction == "original" and network == SMALL
        return replace(network, graph_version=ORIGINAL_GRAPH) if original else network

    @property
    def uses_backbone(self) -> bool:
        return self.features == "dinov2"
