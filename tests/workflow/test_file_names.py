from pathlib import Path

from milviewer.core.files import extended, replacing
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


def test_names_that_windows_keeps_or_trims_are_changed(tmp_path):
    pictures = [tmp_path / name for name in ("AUX/con.1.jpg", "etc. /console.jpg")]
    assert reserved(tmp_path / "out", [tmp_path], pictures) == [
        "_AUX/_con.1-mask.png",
        "etc/console-mask.png",
    ]


def test_a_path_beyond_the_usual_limit_of_windows_is_written(tmp_path):
    picture = tmp_path.joinpath(*["f" * 90] * 3, "leaf.jpg")
    target = MirroredFolder(tmp_path / "out", [tmp_path]).reserve(picture, "-mask.png")
    with replacing(target) as file:
        file.write(b"mask")
    assert extended(target).read_bytes() == b"mask"
