"""Where the benchmarks keep what they can use again: peers, their answers, generated inputs."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs

CHECKOUT = Path(__file__).resolve().parents[1]
STORE = platformdirs.user_cache_path("milviewer-benchmarks", appauthor=False)


def kept(name: str, fill: Callable[[Path], object]) -> Path:
    """A folder in the store, filled on first use. An interrupted filling leaves none."""
    folder = STORE / name
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "draft")
            draft.mkdir()
            fill(draft)
            draft.rename(folder)
    return folder
