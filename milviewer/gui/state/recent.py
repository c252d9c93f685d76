"""The folders and files that were opened last."""

from pathlib import Path

from PySide6.QtCore import QSettings

_KEPT = 8


def recent_paths() -> list[Path]:
    stored = QSettings().value("recent", [], list)
    return [Path(name) for name in stored] if isinstance(stored, list) else []


def remember(path: Path) -> None:
    paths = dict.fromkeys([path.absolute(), *recent_paths()])
    QSettings().setValue("recent", [str(path) for path in paths][:_KEPT])
