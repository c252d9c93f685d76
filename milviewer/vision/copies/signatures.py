"""What is computed once for each picture, and cached, for the search to find its copies by."""

import math
import threading

import numpy as np
import xxhash
from PIL import Image

from milviewer.core.arrays import Floats, Ints, Pixels
from milviewer.core.spool import Spool
from milviewer.vision.copies import framing, keypoints, thumbnails

VERSION = 2
"""Part of the cache key: raised whenever signatures change."""

_BYTES_IN_MEMORY = 100_000_000
_RECORD = np.dtype(
    [
        ("poses", "<f2", (keypoints.COUNT, 5)),
        ("shape", "<u2", 2),
        ("descriptors", "i1", (keypoints.COUNT, keypoints.LENGTH)),
        ("pattern", "i1", (framing.SIDE, framing.SIDE)),
        ("thumbnail", "u1", thumbnails.AREA),
    ]
)


def signature(pixels: Pixels) -> Ints:
    """A picture's thumbnail, keypoints and pattern, as a row of bytes of a fixed length."""
    grey = Image.fromarray(pixels).convert("L")
    small = thumbnails.thumbnail(grey)
    return _row(small, *keypoints.keypoints(thumbnails.filled(small)), framing.pattern(grey))


def _row(small: Ints, poses: Floats, descriptors: Ints, pattern: Ints) -> Ints:
    record = np.zeros(1, _RECORD)
    record["poses"][0, : len(poses)] = poses
    record["descriptors"][0, : len(poses)] = descriptors
    record["shape"] = small.shape
    record["pattern"] = pattern
    record["thumbnail"][0, : small.size] = small.ravel()
    return record.view(np.uint8)


class Signatures:
    """The signatures of up to ``room`` pictures. Places with no keypoint hold zeros.

    The thumbnails of a large set wait in a temporary file, as few of them are ever compared.
    """

    def __init__(self, room: int) -> None:
        self.poses: Floats = np.zeros(room, _RECORD["poses"])
        self.descriptors: Ints = np.zeros(room, _RECORD["descriptors"])
        self.patterns: Ints = np.zeros(room, _RECORD["pattern"])
        self.shapes: list[list[int]] = []
        self._hash = xxhash.xxh3_128()
        self._lock = threading.Lock()
        self._thumbnails = Spool(_BYTES_IN_MEMORY)

    def __len__(self) -> int:
        return len(self.shapes)

    @property
    def identity(self) -> str:
        """Equal for the same signatures in the same order."""
        return self._hash.hexdigest()

    def add(self, row: Ints) -> None:
        picture, record = len(self), np.frombuffer(row, _RECORD)[0]
        self.poses[picture] = record["poses"]
        self.descriptors[picture] = record["descriptors"]
        self.patterns[picture] = record["pattern"]
        self._thumbnails.append(record["thumbnail"].tobytes())
        self.shapes.append(record["shape"].tolist())
        self._hash.update(row.tobytes())

    def squashed(self, picture: int) -> Ints:
        """The signature that a picture would have, resized to a square."""
        small, side = self.thumbnail(picture), math.isqrt(thumbnails.AREA)
        grey = Image.fromarray(small).resize((side, side))
        if small.shape != (side, side):
            return signature(np.asarray(grey))
        return _row(small, self.poses[picture], self.descriptors[picture], framing.pattern(grey))

    def thumbnail(self, picture: int) -> Ints:
        rows, columns = self.shapes[picture]
        with self._lock:
            self._thumbnails.seek(picture * thumbnails.AREA)
            content = self._thumbnails.read(rows * columns)
        return np.frombuffer(content, np.uint8).reshape(rows, columns)
