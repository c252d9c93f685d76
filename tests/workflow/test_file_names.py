from pathlib import Path

from milviewer.workflow.export.file_names import MirroredFolder


def reserved(out, inputs, pictures):
    folder = MirroredFolder(out, inputs)
    return [folder.reserve(one, "-mask.png").relative_to(out).as_posix() for one in pictures]


def test_files_keep_their_folders_below_the_one_that_they_share(tmp_path):
    pictures = [tmp_path / "in" / folder / "leaf.jpg" for folder in ("a", "b/c")]
    for picture in pictures:
        picture.parent.mkdir(parents=True)
    for inputs in (pictures, [tmp_path / "in"], [tmp_path / "in/a", tmp_path / "in/b"]):
        assert reserved(tmp_path / "out", inputs, pictures) == [
            "a/leaf-mask.png",
            "b/c/leaf-mask.png",
        ]
    assert reserved(tmp_path / "out", pictures[:1], pictures[:1]) == ["leaf-mask.png"]


def test_no_name_is_given_twice_or_leaves_the_folder(tmp_path, monkeypatch):
    (tmp_path / "out/in").mkdir(parents=True)
    (tmp_path / "out/in/LEAF-mask.png").touch()
    (tmp_path / "in").mkdir()
    monkeypatch.chdir(tmp_path / "in")
    pictures = [Path("leaf.jpg"), Path("leaf.png"), Path("../up.jpg")]
    assert reserved(tmp_path / "out", pictures, pictures) == [
        "in/leaf-mask-2.png",
        "in/leaf-mask-3.png",
        "up-mask.png",
    ]
