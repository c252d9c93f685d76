"""Saving and loading a model or a project, record by record, as the schema lists them."""

from collections.abc import Callable
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, TypeVar, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from milviewer.workflow.storage.archive import Archive, damaged, read_archive, write_archive
from milviewer.workflow.storage.migrations import migrate
from milviewer.workflow.storage.schema import FORMAT_VERSION, RECORDS

T = TypeVar("T")


def save_record(path: Path, kind: str, value: object) -> None:
    write_archive(path, kind, FORMAT_VERSION, value, _saved_fields)


def load_record(path: Path, kind: str, record: type[T]) -> tuple[T, Archive]:
    """The value, and the archive that it was read from."""
    archive = read_archive(path, kind, FORMAT_VERSION)
    try:
        migrate(archive)
        return _structured(archive, record), archive
    except Exception as error:  # cattrs, and a record that refuses a value, have their own kinds.
        raise damaged(path, kind) from error


def _saved_fields(value: object) -> dict[str, Any]:
    return {name: getattr(value, held) for name, held in RECORDS[type(value).__name__].items()}


def _structured(archive: Archive, record: type[T]) -> T:
    from cattrs.preconf.json import make_converter

    def reader(record: type) -> Callable[[dict[str, Any], type], object]:
        """No field falls back on a default: a missing one is damage."""
        types, names = get_type_hints(record), RECORDS[record.__name__].items()
        return lambda saved, _: record(
            **{held: converter.structure(saved[name], types[held]) for name, held in names}
        )

    converter = make_converter(detailed_validation=False)
    converter.register_structure_hook_factory(is_dataclass, reader)
    converter.register_structure_hook_func(_is_array, lambda saved, _: archive.array(saved))
    return converter.structure(archive.content, record)


def _is_array(annotation: object) -> bool:
    return (get_origin(annotation) or annotation) in (np.ndarray, NDArray)
