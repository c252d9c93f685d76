"""Models and projects on disk: a zip of one JSON document and its arrays, with no pickle."""

import json
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from milviewer.core.errors import MilviewerError
from milviewer.core.files import cannot_open, replacing

MAX_BYTES = 4_000_000_000
MAX_DOCUMENT_BYTES = 200_000_000

_DOCUMENT = "milviewer.json"
# Members are written uncompressed; this leaves room for a file that someone zipped again.
_MAX_GROWTH = 20
_SMALL_BYTES = 16_000_000


@dataclass(frozen=True, eq=False)
class Archive:
    kind: str
    version: int
    content: Any
    """The JSON tree, in which an array is the name of its member."""
    members: dict[str, NDArray[Any]]

    def array(self, saved: str | NDArray[Any]) -> NDArray[Any]:
        return self.members[saved] if isinstance(saved, str) else saved


def write_archive(
    path: Path, kind: str, version: int, content: object, as_dict: Callable[[Any], object]
) -> None:
    """Save a tree with numeric arrays in it, atomically. ``as_dict`` takes its records apart."""
    arrays: dict[int, tuple[str, NDArray[Any]]] = {}

    def plain(value: object) -> object:
        if isinstance(value, np.ndarray):
            return arrays.setdefault(id(value), (f"{len(arrays)}.npy", value))[0]
        return value.item() if isinstance(value, np.generic) else as_dict(value)

    tree = {"kind": kind, "format": version, "content": content}
    document = json.dumps(tree, separators=(",", ":"), default=plain).encode()
    size = len(document) + sum(array.nbytes + 256 for _, array in arrays.values())
    if size > MAX_BYTES or len(document) > MAX_DOCUMENT_BYTES:
        raise MilviewerError(f"Cannot write {path}: {_too_large(kind)}. Use fewer images.")
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        # A bare ZipInfo has a fixed date, so equal values give equal files.
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), document)
        for name, array in arrays.values():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_archive(path: Path, kind: str, version: int) -> Archive:
    """Load what `write_archive` saved, in format ``version`` or an older one."""
    foreign = MilviewerError(
        f"{path} is not a milviewer {kind}, or is cut short. Choose a {kind} that milviewer saved."
    )
    try:
        if path.stat().st_size > 2 * MAX_BYTES:
            raise MilviewerError(f"Cannot open {path}: {_too_large(kind)}.")
        if not path.is_file() or not zipfile.is_zipfile(path):
            raise foreign
        with zipfile.ZipFile(path) as archive:
            if _DOCUMENT not in archive.namelist():
                raise foreign
            _check_sizes(archive, path, kind)
            with archive.open(_DOCUMENT) as member:
                tree = json.loads(member.read(archive.getinfo(_DOCUMENT).file_size))
            _check_format(tree, path, kind, version)
            names = [name for name in archive.namelist() if name.endswith(".npy")]
            members = {name: _read_array(archive, name) for name in names}
            return Archive(kind, tree["format"], tree["content"], members)
    except MilviewerError:
        raise
    except (FileNotFoundError, PermissionError) as error:
        raise cannot_open(path, error) from error
    except Exception as error:  # zipfile, json and numpy each have their own kinds.
        raise damaged(path, kind) from error


def damaged(path: Path, kind: str) -> MilviewerError:
    return MilviewerError(f"{path} is damaged. Use another copy of the {kind}, or save it again.")


def _too_large(kind: str) -> str:
    return (
        f"a {kind} may hold {MAX_BYTES // 10**9} GB, of which {MAX_DOCUMENT_BYTES // 10**6} MB "
        "is text, and this one is larger"
    )


def _check_sizes(archive: zipfile.ZipFile, path: Path, kind: str) -> None:
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > MAX_BYTES or archive.getinfo(_DOCUMENT).file_size > MAX_DOCUMENT_BYTES:
        raise MilviewerError(f"Cannot open {path}: {_too_large(kind)}.")
    methods = {member.compress_type for member in archive.infolist()}
    # Python unpacks the other methods without a bound on memory.
    unbounded = methods - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}
    if unbounded or unpacked > max(_SMALL_BYTES, _MAX_GROWTH * path.stat().st_size):
        raise MilviewerError(
            f"Cannot open {path}: it is packed too tightly to unpack safely. "
            f"Use the {kind} as milviewer saved it."
        )


def _check_format(tree: dict[str, Any], path: Path, kind: str, version: int) -> None:
    if tree["kind"] != kind:
        other = tree["kind"] if tree["kind"] in ("model", "project") else "file of another kind"
        raise MilviewerError(f"{path} is a milviewer {other}, not a {kind}. Choose a {kind}.")
    if tree["format"] > version:
        raise MilviewerError(
            f"{path} was saved by a newer milviewer (format {tree['format']}; this one reads up "
            f"to {version}). Update milviewer."
        )


def _read_array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    with archive.open(name) as member:
        array: NDArray[Any] = np.lib.format.read_array(member, allow_pickle=False)
        # The checksum is compared only once the member's end is reached.
        if member.read(1):
            raise ValueError(f"{name} is longer than its header says")
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} does not hold numbers")
    return array
