"""The files of one picture: opening and hashing them, and the limits on their size."""

import io
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import xxhash
from PIL import Image

from milviewer.core.errors import UnreadableImage
from milviewer.core.progress import Progress

MAX_PIXELS = 300_000_000
MAX_SAMPLE_BYTES = 2_000_000_000
MAX_GUARDED_PIXELS = 178_000_000
"""For GIF and TIFF read by Pillow, whose own guard stays on because it covers frames and tiles."""
HEAD_BYTES = 64
_READ_BYTES = 1 << 20
_HELD_BYTES = 1 << 25
"""A file up to this size is hashed and decoded from one copy. A larger one is hashed twice."""


class Refused(Exception):
    """The file is not decoded, for a reason fit to show."""


@dataclass(frozen=True)
class ImageFiles:
    """One picture on disk: a single file, or a grey file for each channel."""

    paths: tuple[Path, ...]
    channel_names: tuple[str, ...] = ()
    """One for each path, or none for a single file."""

    @classmethod
    def of(cls, picture: "ImageFiles | Path | str") -> "ImageFiles":
        return picture if isinstance(picture, ImageFiles) else cls((Path(picture),))

    @classmethod
    def under(cls, root: Path, members: Mapping[str, str]) -> "ImageFiles":
        """``members`` has each file's name, by its channel."""
        return cls(tuple(root / name for name in members.values()), tuple(members))

    @property
    def path(self) -> Path:
        """The file that names the picture."""
        return self.paths[0]

    def joined_digest(self, digests: Sequence[str]) -> str:
        """The picture's digest, from those of its files."""
        if not self.channel_names:
            return digests[0]
        return xxhash.xxh3_128_hexdigest(ascii((self.channel_names, list(digests))).encode())


@contextmanager
def opened(path: Path, digests: list[str] | None = None) -> Iterator[tuple[BinaryIO, bytes]]:
    """A file and its first bytes. Whatever goes wrong with it becomes `UnreadableImage`.

    ``digests`` gains the hash of the bytes that were read, which must not change meanwhile.
    """
    try:
        # Opening a named pipe would wait for ever.
        if not stat.S_ISREG((state := path.stat()).st_mode):
            raise Refused("it is not an ordinary file")
        with path.open("rb") as stored:
            is_held = digests is not None and state.st_size <= _HELD_BYTES
            file = io.BytesIO(stored.read()) if is_held else stored
            digest = "" if digests is None else file_digest(file)
            file.seek(0)
            head = file.read(HEAD_BYTES)
            if not head:
                raise Refused("the file is empty")
            yield file, head
            if digests is not None:
                if not is_held and file_digest(file) != digest:
                    raise Refused("it changed while it was being read: read it again")
                digests.append(digest)
    except Exception as error:  # Decoders raise every kind of exception on damaged input.
        raise UnreadableImage(path, _reason(error)) from error


def check_size(rows: int, columns: int, sample_bytes: int = 0, limit: int = MAX_PIXELS) -> None:
    if rows * columns > limit:
        raise Refused(
            f"it has {columns:,} × {rows:,} pixels, and the limit is {limit // 10**6} "
            "megapixels: scale it down or cut it into tiles"
        )
    if sample_bytes > MAX_SAMPLE_BYTES:
        raise Refused(
            f"it would unpack to {sample_bytes / 1e9:.1f} GB, and the limit is "
            f"{MAX_SAMPLE_BYTES / 1e9:.0f} GB: scale it down or cut it into tiles"
        )
    if rows <= 0 or columns <= 0:
        raise Refused("it has no pixels")


def file_digest(file: BinaryIO, progress: Progress | None = None) -> str:
    digest = xxhash.xxh3_128()
    file.seek(0)
    while block := file.read(_READ_BYTES):
        digest.update(block)
        if progress is not None:
            progress.check()
    return digest.hexdigest()


def _reason(error: Exception) -> str:
    if isinstance(error, Refused):
        return str(error)
    if isinstance(error, OSError) and error.filename and error.strerror:
        return error.strerror.lower()
    if isinstance(error, MemoryError):
        return "there is not enough memory to decode it"
    if isinstance(error, Image.DecompressionBombError):
        limit = MAX_GUARDED_PIXELS // 10**6
        return (
            f"it is too large, and the limit is {limit} megapixels in this format: save it as PNG"
        )
    detail = " ".join(str(error).split())[:120].rstrip(".")
    if "truncated" in detail.lower():
        return "the file is cut short: copy or download it again"
    return f"the file is damaged, or of an unusual kind ({detail or type(error).__name__})"
