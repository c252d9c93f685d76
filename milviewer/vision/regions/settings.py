"""The settings that decide an image's regions and their vectors."""

from dataclasses import dataclass

from milviewer.core.options import Checked, option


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
        bounds=(2, 256),
    )
    detail: int = option(
        1,
        int,
        "Detail",
        "Reads a photo as this many tiles along its longer side, to see small things. Slower.",
        bounds=(1, 12),
    )

    @property
    def uses_backbone(self) -> bool:
        return self.features == "dinov2"
