"""Finding a project's added pictures again, and giving the pasted ones a file."""

from collections.abc import Callable, Sequence
from pathlib import Path

import xxhash

from milviewer.core.files import cache_folder, is_folder, replacing
from milviewer.core.progress import Progress
from milviewer.data.cache import Cache
from milviewer.data.dataset import Dataset
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.images.settings import ReadingSettings
from milviewer.data.images.survey import survey
from milviewer.workflow.inputs.additions import Addition, name_in


def added_folders(additions: Sequence[Addition]) -> set[Path]:
    """The folders of the added pictures that lie outside the dataset."""
    folders = {Path(one.name).parent for one in additions if one.content is None}
    return set(filter(Path.is_absolute, folders))


def new_names(
    additions: Sequence[Addition],
    candidates: Callable[[Path], Sequence[Path]],
    dataset: Dataset,
    settings: ReadingSettings,
    progress: Progress,
) -> dict[str, str]:
    """Today's name of each added file that has moved.

    ``candidates`` says where a folder may be now. The first with the right content counts.
    """
    names: dict[str, str] = {}
    tried: list[tuple[Addition, list[str], ImageFiles]] = []
    for one in additions:
        if one.content is not None:
            names[one.name] = name_in(dataset, _unpacked(one.name, one.content.tobytes()))
            continue
        own = list(one.channel_files.values()) or [one.name]
        folders = candidates(old := Path(one.name).parent)
        # A missing file follows its folder, so that it is found once it is put back.
        if not is_folder(old) and (new := next(filter(is_folder, folders), None)):
            names |= {name: name_in(dataset, new / Path(name).name) for name in own}
        for folder in reversed(folders):
            paths = tuple(folder / Path(name).name for name in own)
            tried.append((one, own, ImageFiles(paths, tuple(one.channel_files))))
    found = survey([files for *_, files in tried], settings, Cache(), progress.quiet())
    for (one, own, files), digest in zip(tried, found.digests, strict=True):
        if digest == one.digest:
            names |= zip(own, (name_in(dataset, path) for path in files.paths), strict=True)
    return {old: new for old, new in names.items() if old != new}


def _unpacked(name: str, content: bytes) -> Path:
    folder = cache_folder() / "pasted" / xxhash.xxh3_128_hexdigest(content)
    if not (path := folder / f"{Path(name).stem}.png").is_file():
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(content)
    return path
