from pathlib import Path

import pytest

from milviewer.cli.arguments import UsageError, parse


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b.jpg", "a.jpg", "[a].jpg", ".a.jpg", "m.milmodel", "new [1]/c.jpg"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("*.jpg", ["[a].jpg", "a.jpg", "b.jpg"]),
        ("?.jpg", ["a.jpg", "b.jpg"]),
        ("[ab].jpg", ["a.jpg", "b.jpg"]),
        ("[a].jpg", ["[a].jpg"]),
        ("new [1]/*.jpg", ["new [1]/c.jpg"]),
        ("**/c.*", ["new [1]/c.jpg"]),
        ("*.png", ["*.png"]),
    ],
)
def test_wildcards_that_the_shell_left_are_expanded(pattern, names):
    line = parse(["classify", "*.milmodel", pattern, "-o", "?.jpg"])
    assert (line.model, line.paths) == (Path("m.milmodel"), list(map(Path, names)))
    assert line.output == Path("?.jpg")


def test_several_matches_for_one_path_are_refused():
    with pytest.raises(UsageError, match="matches 2 paths"):
        parse(["check", "?.jpg"])
