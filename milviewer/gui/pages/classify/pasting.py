"""From what the clipboard or a drag holds to files."""

from pathlib import Path

from PIL import Image
from PySide6.QtCore import QMimeData, QUrl
from PySide6.QtGui import QImage

from milviewer.core.files import replacing
from milviewer.core.progress import Progress

_LONGEST_TEXT = 100_000


def files_in(mime: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in mime.urls() if url.isLocalFile()]


def paths_in(mime: QMimeData) -> list[Path]:
    """Local files, whether they were copied as files or their paths as text."""
    if local := files_in(mime):
        return local
    if mime.hasImage() or len(mime.text()) > _LONGEST_TEXT:
        return []
    lines = [line.strip().strip('"') for line in mime.text().splitlines()]
    paths = [Path(QUrl(line).toLocalFile() if line.startswith("file:") else line) for line in lines]
    return [path for path in paths if path.is_absolute() and _exists(path)]


def image_in(mime: QMimeData) -> QImage | None:
    image = mime.imageData() if mime.hasImage() else None
    return image if isinstance(image, QImage) and not image.isNull() else None


def save_pasted(image: QImage, target: Path, progress: Progress) -> Path:
    """As a file, a pasted picture is treated exactly as any other."""
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    size = (image.width(), image.height())
    picture = Image.frombuffer("RGBA", size, bytes(image.constBits()), "raw", "RGBA", 0, 1)
    profile = image.colorSpace().iccProfile().data()
    with replacing(target) as file:
        picture.save(file, "PNG", compress_level=1, icc_profile=bytes(profile))
    return target


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # Pasted prose may be longer than any path.
        return False
