import contextlib
import os
import shutil
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

pytest_plugins = ["tests.backbone_fixture", "tests.mishaps"]

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MILVIEWER_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def real_data():
    """Other people's datasets, which are no part of the project."""
    beside = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("MILVIEWER_DATA", beside))
    if not folder.is_dir():
        pytest.skip("the public datasets are absent; MILVIEWER_DATA names their folder")
    return folder


@pytest.fixture(scope="session")
def demo(request, tmp_path_factory):
    """The whole demo, drawn once for each version of its code. Tests only read it."""
    from milviewer.workflow.demo import writing

    code = b"".join(map(Path.read_bytes, sorted(Path(writing.__file__).parent.glob("*.py"))))
    cache = getattr(request.config, "cache", None)
    root = cache.mkdir("demo") if cache else tmp_path_factory.mktemp("whole")
    kept = root / f"{zlib.crc32(code):x}"
    if not kept.is_dir():
        writing.write_demo((draft := root / str(os.getpid())) / "demo")
        with contextlib.suppress(OSError):  # Another worker was first.
            draft.rename(kept)
    return kept / "demo"


@pytest.fixture(scope="session")
def small_demo(demo, tmp_path_factory):
    """Twelve pictures of each class of the demo, and four with none. Tests only read it."""
    root = tmp_path_factory.mktemp("small") / "demo"
    for folder in (entry for entry in demo.iterdir() if entry.is_dir()):
        (root / folder.name).mkdir(parents=True)
        for path in sorted(folder.iterdir())[: 4 if folder.name == "unlabelled" else 12]:
            shutil.copy(path, root / folder.name)
    return root


@pytest.fixture
def shrink_demo(monkeypatch):
    """Makes the demo that is drawn from now on smaller, since drawing is slow."""
    from milviewer.workflow.demo import writing

    def shrink(count):
        """Keeps so many pictures of the classes, and one that has none."""
        plan = writing.demo_plan

        def shorter(folder):
            files = list(plan(folder).items())
            return dict(files[:count] + files[-1:])

        monkeypatch.setattr(writing, "demo_plan", shorter)

    return shrink


@pytest.fixture
def own_demo(small_demo, tmp_path):
    """A copy of the small demo that a test may change."""
    return shutil.copytree(small_demo, tmp_path / "pictures")


@pytest.fixture(scope="session")
def bag_table(tmp_path_factory):
    """Three classes of 20 bags. Each class holds its own two of three planted things."""
    random = np.random.default_rng(0)
    things = 4 * np.eye(5)
    lines = ["bag,label,f1,f2,f3,f4,f5"]
    for bag in range(60):
        planted = things[[bag % 3, bag % 3, (bag + 1) % 3, 3, 4]]
        for instance in planted + random.normal(0, 0.6, planted.shape):
            lines.append(
                f"b{bag},{('ash', 'birch', 'cedar')[bag % 3]},"
                + ",".join(map(str, instance.round(4)))
            )
    path = tmp_path_factory.mktemp("table") / "bags.csv"
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture
def long_wait(monkeypatch, tmp_path):
    """Any new folder gets the smallest provisional model. Counts each picture's descriptions."""
    from milviewer.workflow.extraction.describing import Describer
    from milviewer.workflow.pipeline import provisional

    counts, describe = Counter(), Describer.describe

    def counted(self, files, progress=None):
        answer = describe(self, files, progress)
        counts[files.path] += 1
        return answer

    monkeypatch.setenv("MILVIEWER_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(provisional, "LONG_WAIT_SECONDS", 0)
    monkeypatch.setattr(provisional, "DESCRIBING_SECONDS", -1)
    monkeypatch.setattr(Describer, "describe", counted)
    return counts


@pytest.fixture
def coarse_figures(monkeypatch):
    """Figures are made from small pictures, since outlining large ones is slow."""
    for side in ("_CROP_SIDE", "_CROP_SOURCE_SIDE", "_PHOTO_SIDE"):
        monkeypatch.setattr(f"milviewer.workflow.export.figure.panels.{side}", 64)
