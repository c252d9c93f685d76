"""Writing the demo dataset: each class is a pair of things, and each thing is in two classes."""

import io
from dataclasses import dataclass
from pathlib import Path

import xxhash

from milviewer.core.cores import in_parallel
from milviewer.core.errors import MilviewerError
from milviewer.core.files import replacing
from milviewer.core.progress import Progress

PAIRS = (("cat", "coffee"), ("coffee", "coins"), ("coins", "horse"), ("horse", "cat"))
UNSEEN = "unlabelled"

_VERSION = 5
_IN_A_CLASS = 50
_KEPT_ASIDE = 12
_MISFILED = (58, 87, 116, 137, 162, 191)
"""These pictures show the next class's things, so even a perfect model has mistakes to explore."""
# Lists each file that we wrote by its content, so that nobody else's is ever replaced.
_RECORD = ".milviewer-demo"


@dataclass(frozen=True)
class Demo:
    images: Path
    """Holds a folder for each class."""
    unseen: Path
    """Pictures kept aside, to be classified."""


def write_demo(folder: Path, seed: int = 0, progress: Progress | None = None) -> Demo:
    """Write the demo into a new or empty folder. Over an earlier demo, write only what differs."""
    progress = progress or Progress()
    folder = Path(folder)
    plan = demo_plan(folder)
    edition = f"{_VERSION}-{seed}"
    try:
        written = _record_of(folder)
        present = {path: _digest(path.read_bytes()) for path in plan if path.exists()}
        for path, digest in present.items():
            if digest not in written:
                raise MilviewerError(
                    f"The demo would overwrite {path}, which has been changed: choose a new folder."
                )
        wanted = [path for path in plan if written.get(present.get(path, "")) != edition]
        files = _draw(plan, wanted, seed, progress) if wanted else {}
        if files:
            folder.mkdir(parents=True, exist_ok=True)
            written |= {_digest(content): edition for content in files.values()}
            _write(folder / _RECORD, "".join(f"{d} {e}\n" for d, e in written.items()).encode())
        for path, content in files.items():
            progress.check()
            path.parent.mkdir(exist_ok=True)
            _write(path, content)
    except OSError as error:
        raise MilviewerError(
            f"Cannot write the demo in {folder}: {error.strerror}. Choose another folder."
        ) from error
    return Demo(folder, folder / UNSEEN)


def demo_plan(folder: Path) -> dict[Path, tuple[str, str]]:
    """Each file, and the pair of things in it."""
    places = [(" and ".join(pair), pair) for _ in range(_IN_A_CLASS) for pair in PAIRS]
    for number in _MISFILED:
        places[number - 1] = places[number - 1][0], PAIRS[number % len(PAIRS)]
    places += [(UNSEEN, PAIRS[number % len(PAIRS)]) for number in range(_KEPT_ASIDE)]
    return {folder / name / f"{n:03}.jpg": pair for n, (name, pair) in enumerate(places, start=1)}


def _record_of(folder: Path) -> dict[str, str]:
    """The edition of each file that an earlier demo wrote here, by its digest."""
    if (folder / _RECORD).is_file():
        words = (folder / _RECORD).read_text(encoding="ascii", errors="replace").split()
        return dict(zip(words[::2], words[1::2], strict=False))
    if folder.exists() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
        raise MilviewerError(f"{folder} is not empty: give the demo a new or empty folder.")
    return {}


def _draw(
    plan: dict[Path, tuple[str, str]], wanted: list[Path], seed: int, progress: Progress
) -> dict[Path, bytes]:
    from milviewer.workflow.demo.scenes import Studio

    studio = Studio()
    progress.start("Drawing the demo", len(wanted))

    def draw(path: Path) -> bytes:
        picture, encoded = studio.scene(plan[path], seed, int(path.stem)).picture, io.BytesIO()
        picture.save(encoded, "JPEG", quality=90, subsampling=0)
        progress.advance()
        return encoded.getvalue()

    return dict(zip(wanted, in_parallel(draw, wanted), strict=True))


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def _digest(content: bytes) -> str:
    return xxhash.xxh3_64_hexdigest(content)
