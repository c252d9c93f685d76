"""Names that a colleague may read: they tell nothing of where the files lie."""

from pathlib import Path, PurePath

from milviewer.workflow.inputs.study import Study


class Naming:
    def __init__(self, study: Study) -> None:
        places = [study.dataset.source, *study.source.places.values()]
        places += [(study.dataset.source / one.name).parent for one in study.edits.added]
        folders = {form.parent for place in places for form in (place.absolute(), place.resolve())}
        prefixes = {
            prefix
            for folder in (*folders, Path.home())
            for prefix in (f"{folder.as_posix()}/", str(folder / "_")[:-1])
            if folder != folder.parent
        }
        self._prefixes = sorted(prefixes, key=len, reverse=True)
        self._test, self._home = study.source.test, Path.home().resolve()

    def name(self, name: str) -> str:
        """A name within the dataset or its test set; of a file elsewhere, the last two parts."""
        path = PurePath(name)
        if not path.is_absolute():
            return name
        if self._test is not None and path.is_relative_to(test := self._test.resolve()):
            return (test.name / path.relative_to(test)).as_posix()
        if ":" in path.name or path.parent == self._home:  # A home folder bears its user's name.
            return path.name
        return PurePath(*path.parts[1:][-2:]).as_posix()

    def text(self, text: str) -> str:
        """A note, without the folders above the data."""
        for prefix in self._prefixes:
            text = text.replace(prefix, "")
        return text
