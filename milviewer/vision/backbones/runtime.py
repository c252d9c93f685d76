"""Loading onnxruntime, which only DINOv2 needs."""

import os
from types import ModuleType

from milviewer.core.errors import BackboneUnavailable, import_remedy


class RuntimeMissing(BackboneUnavailable):
    """onnxruntime cannot be loaded."""

    def __init__(self, remedy: str) -> None:
        super().__init__(remedy)
        self.remedy = remedy

    def __str__(self) -> str:
        return f"DINOv2 cannot run. {self.remedy} Or use --features classic."


def load_onnxruntime() -> ModuleType:
    # onnxruntime reports to Microsoft unless this is set before it loads.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime
    except ImportError as error:
        raise RuntimeMissing(import_remedy(error)) from error
    onnxruntime.disable_telemetry_events()
    module: ModuleType = onnxruntime
    return module
