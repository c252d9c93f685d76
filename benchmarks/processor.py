"""The processor that the figures were taken on."""

from functools import cache
from typing import Any

from cpuinfo import get_cpu_info


@cache
def _facts() -> dict[str, Any]:
    return dict(get_cpu_info())


def has_vnni() -> bool:
    return any("vnni" in flag for flag in _facts().get("flags", ()))


def processor() -> str:
    name = _facts().get("brand_raw") or _facts()["arch"]
    return f"{name} {'with' if has_vnni() else 'without'} VNNI"
