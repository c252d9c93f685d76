"""Models and projects on disk: a zip of one JSON document and its arrays, with no pickle."""

import dataclasses
import json
import zipfile
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from json.scanner import py_make_scanner  # type: ignore[attr-defined]
from pathlib import Path
from typing import Any, TypeVar, get_origin

import numpy as np
from numpy.typing import NDArray

from milviewer.core.errors import MilviewerError
from milviewer.core.files import replacing

T = TypeVar("T")
_Arrays = dict[int, tuple[str, NDArray[Any]]]
"""Each array that was met, by its id, with the name of its member."""

MAX_BYTES = 4_000_000_000
MAX_DOCUMENT_BYTES = 200_000_000

_DOCUMENT = "milviewer.json"
# Members are written uncompressed; this leaves room for a file that someone zipped again.
_MAX_GROWTH = 20
_SMALL_BYTES = 16_000_000
_ITEMS_AT_ONCE = 4096


class _Decoder(json.JSONDecoder):
    """The standard library's parser in Python, which lets other threads run."""

    def __init__(self) -> None:
        super().__init__()
        self.scan_once = py_make_scanner(self)


def write_archive(path: Path | str, kind: str, version: int, value: object) -> None:
    """Save a tree of dataclasses, tuples, dicts, scalars and numeric arrays, atomically."""
    arrays: _Arrays = {}
    tree = {"kind": kind, "format": version, "content": value}
    document = "".join(_json_pieces(tree, arrays)).encode()
    size = len(document) + sum(array.nbytes + 256 for _, array in arrays.values())
    if size > MAX_BYTES or len(document) > MAX_DOCUMENT_BYTES:
        raise MilviewerError(f"Cannot write {path}: {_too_large(kind)}. Use fewer images.")
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        # A bare ZipInfo has a fixed date, so equal values give equal files.
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), document)
        for name, array in arrays.values():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_archive(path: Path | str, kind: str, version: int, type_: type[T]) -> T:
    """Load what `write_archive` saved, in format ``version`` or an older one."""
    foreign = MilviewerError(
        f"{path} is not a milviewer {kind}, or is cut short. Choose a {kind} that milviewer saved."
    )
    try:
        if Path(path).stat().st_size > 2 * MAX_BYTES:
            raise MilviewerError(f"Cannot open {path}: {_too_large(kind)}.")
        if not Path(path).is_file() or not zipfile.is_zipfile(path):
            raise foreign
        with zipfile.ZipFile(path) as archive:
            if _DOCUMENT not in archive.namelist():
                raise foreign
            _check_sizes(archive, Path(path), kind)
            with archive.open(_DOCUMENT) as member:
                tree = json.loads(member.read(archive.getinfo(_DOCUMENT).file_size), cls=_Decoder)
            _check_format(tree, path, kind, version)
            try:
                value = _structure(tree["content"], type_, archive)
            except MilviewerError as error:  # A value that its own class refuses.
                raise damaged(path, kind) from error
            # Only a file of an older format may leave a field to its default.
            if tree["format"] == version and not _complete(tree["content"], value):
                raise damaged(path, kind)
            return value
    except MilviewerError:
        raise
    except (FileNotFoundError, PermissionError) as error:
        raise MilviewerError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
    except Exception as error:  # zipfile, json, numpy and cattrs each have their own kinds.
        raise damaged(path, kind) from error


def damaged(path: Path | str, kind: str) -> MilviewerError:
    return MilviewerError(f"{path} is damaged. Use another copy of the {kind}, or save it again.")


def _complete(content: Any, value: object) -> bool:
    """Whether ``content`` gave every field of every dataclass in ``value``."""
    if isinstance(value, tuple | list):
        return all(map(_complete, content, value))
    if not dataclasses.is_dataclass(value):
        return True
    names = [field.name for field in dataclasses.fields(value) if field.init]
    return all(name in content and _complete(content[name], getattr(value, name)) for name in names)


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


def _check_format(tree: dict[str, Any], path: Path | str, kind: str, version: int) -> None:
    if tree["kind"] != kind:
        other = tree["kind"] if tree["kind"] in ("model", "project") else "file of another kind"
        raise MilviewerError(f"{path} is a milviewer {other}, not a {kind}. Choose a {kind}.")
    if tree["format"] > version:
        raise MilviewerError(
            f"{path} was saved by a newer milviewer (format {tree['format']}; this one reads up "
            f"to {version}). Update milviewer."
        )


def _json_pieces(value: object, arrays: _Arrays) -> Iterator[str]:
    """In one piece, a large project's names would hold the GIL for too long."""
    spell = json.JSONEncoder(separators=(",", ":"), default=partial(_plain, arrays)).encode
    if dataclasses.is_dataclass(value):
        value = _plain(arrays, value)
    if isinstance(value, dict | tuple) and len(value) > _ITEMS_AT_ONCE:
        items, marks = (
            (iter(value.items()), "{}") if isinstance(value, dict) else (iter(value), "[]")
        )
        before = marks[0]
        while some := type(value)(islice(items, _ITEMS_AT_ONCE)):
            yield before + spell(some)[1:-1]
            before = ","
        yield marks[1]
    elif isinstance(value, dict) and value:
        for place, (key, item) in enumerate(value.items()):
            yield f"{',' if place else '{'}{spell(key)}:"
            yield from _json_pieces(item, arrays)
        yield "}"
    else:
        yield spell(value)


def _plain(arrays: _Arrays, value: object) -> object:
    """What JSON holds in place of a value that it does not know: for an array, a member's name."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return arrays.setdefault(id(value), (f"{len(arrays)}.npy", value))[0]
    if isinstance(value, np.generic):
        return value.item()
    if dataclasses.is_dataclass(value):
        return {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.init}
    raise TypeError(f"An archive cannot hold a {type(value).__name__}.")


def _structure(content: object, type_: type[T], archive: zipfile.ZipFile) -> T:
    from cattrs.preconf.json import make_converter

    @cache
    def read_array(name: str) -> NDArray[Any]:
        with archive.open(name) as member:
            array: NDArray[Any] = np.lib.format.read_array(member, allow_pickle=False)
            # The checksum is compared only once the member's end is reached.
            if member.read(1):
                raise ValueError(f"{name} is longer than its header says")
        if array.dtype.kind not in "biuf":
            raise ValueError(f"{name} does not hold numbers")
        return array

    converter = make_converter(detailed_validation=False)
    converter.register_structure_hook_func(_is_array, lambda name, _: read_array(name))
    return converter.structure(content, type_)


def _is_array(annotation: object) -> bool:
    return (get_origin(annotation) or annotation) in (np.ndarray, NDArray)
