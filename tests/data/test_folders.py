import csv
import os
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from milviewer.core.errors import Cancelled, MilviewerError
from milviewer.core.progress import Progress
from milviewer.data.folders.reading import scan_folder
from milviewer.data.tables.csv_output import write_csv
from tests.data.labelled import labelled

needs_links = pytest.mark.skipif(os.name == "nt", reason="links need privileges on Windows")


@pytest.fixture
def scan(folder_of):
    return lambda names: scan_folder(folder_of(*(f"{name}.jpg" for name in names.split())))


def said(dataset, words):
    return any(words in note for note in dataset.notes)


def test_folders_are_classes_and_names_sort_as_people_count(folder_of):
    dataset = scan_folder(folder_of("b/img10.JPG", "b/Img2.png", "a b/x.tif", "a/猫.heic"))
    assert dataset.names == ("a/猫.heic", "a b/x.tif", "b/Img2.png", "b/img10.JPG")
    assert dataset.labels == ("a", "a b", "b", "b")
    assert (dataset.groups, dataset.splits, dataset.notes) == (None, None, ())
    assert dataset.take(np.array([3, 0])).labels == ("b", "a")
    assert dataset.path(0).exists()


def test_clutter_is_silent_and_other_pictures_are_listed(folder_of):
    clutter = [".DS_Store", "a/._1.jpg", "a/Thumbs.db", "a/desktop.ini", "__MACOSX/a/1.jpg"]
    clutter += ["a/@eaDir/1.jpg/t.jpg", ".git/x.png", "notes.txt", "LICENSE", "a/1.xmp"]
    others = {"a/1.CR2": "RAW", "a/2.pdf": "documents", "a/3.svg": "drawings", "a/4.czi": "TIFF"}
    others |= {"a/5.nd2": "TIFF", "a/6.dcm": "DICOM", "a/7.mov": "frames", "a/8": "extension"}
    dataset = scan_folder(folder_of("a/1.jpg", *clutter, *others))
    assert (dataset.names, dataset.notes) == (("a/1.jpg",), ())
    assert [skipped.path for skipped in dataset.skipped] == list(others)
    assert all(others[skipped.path] in skipped.reason for skipped in dataset.skipped)


def test_the_awkward_files_are_all_accounted_for(real_data):
    dataset = scan_folder(real_data / "awkward")
    with (real_data / "awkward" / "expected.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            assert (row["path"] in dataset.names) == (row["outcome"] != "ignore")
    assert dataset.skipped == ()


def test_deeper_folders_are_groups_across_classes(scan):
    dataset = scan("ill/p1/1 ill/p2/deeper/1 well/p1/1 well/p3/1 well/x")
    assert dataset.labels == ("ill", "ill", "well", "well", "well")
    assert dataset.groups == ("p1", "p2", "p1", "p3", None)
    assert said(dataset, "read as 3 groups")


def test_groups_are_found_below_a_folder_that_every_class_has(scan):
    assert len(set(scan("a/raw/p1/1 a/raw/p2/1 b/raw/p3/1 b/raw/p4/1").groups)) == 4


def test_deeper_folders_are_no_groups_where_a_class_could_not_be_split(scan):
    dataset = scan("a/p1/1 a/p2/1 b/p3/1 b/p3/2")
    assert (dataset.labels, dataset.groups) == (("a", "a", "b", "b"), None)
    assert said(dataset, "not read as groups")


def test_folders_that_both_splits_have_are_no_groups(scan):
    names = [f"{split}/{c}/{kind}/1" for split in ("train", "test") for c in "ab" for kind in "xy"]
    assert scan(" ".join(names)).groups is None


@pytest.mark.parametrize(
    ("names", "labels", "splits"),
    [
        ("test/a/1 train/a/1 train/b/1 valid/b/1", "a a b b", "test train train val"),
        ("all/Testing/a/1 all/Training_set/a/1", "a a", "test train"),
        ("test/test/1 train/train/a/1 train/train/b/1", "- a b", "test train train"),
        ("masks/a/1 test/1 train/a/1", "- - a", "- test train"),
        ("a/test/1 a/train/1 b/train/1", "a a b", "test train train"),
        ("test/1 train/1", "- -", "test train"),
        ("test/train/1 train/bus/1 train/train/1", "train bus train", "test train train"),
        ("bus/1 car/1 train/1", "bus car train", ""),
        ("a/1 b/1 test/1", "a b -", ""),
        ("a/1 b/1 Test_images/images/1", "a b -", ""),
        ("data/a/1 data/b/1 test/1", "a b -", ""),
        ("control/1 test/1", "control test", ""),
        ("control/p1/1 control/p2/1 test/1", "control control test", ""),
        ("blank/1 control/1 test1/1 test2/1", "blank control test1 test2", ""),
        ("a/1 b/1 no_label/1 unsorted/1", "a b - -", ""),
        ("data/a/1 data/b/1 no_label/1", "a b -", ""),
        ("test/a/1 train/a/1 train/b/1 train/no_label/1", "a a b -", "test train train train"),
        ("crooked_label/1 good/1 no_label/1", "crooked_label good no_label", ""),
        ("a/1 b/1 no-annotation/1 test_unlabeled/1", "a b - -", ""),
        ("control/1 sorted/1 unsorted/1", "control sorted unsorted", ""),
        ("good/1 no_label/1", "good no_label", ""),
        ("bus/x/1 train/y/1", "bus train", ""),
        ("train/a/1 train/b/1", "a b", ""),
        ("cover one/two/a/1 one/two/b/1", "- a b", ""),
        ("a/1 b/1 loose Unlabeled/x/1 unlabelled/1", "a b - - -", ""),
        ("data/a/1 data/b/1 unlabelled/1", "a b -", ""),
        ("1 2", "- -", ""),
        ("only/1", "only", ""),
    ],
)
def test_splits_wrappers_and_unlabelled_folders_are_no_classes(scan, names, labels, splits):
    dataset = scan(names)
    assert [label or "-" for label in dataset.labels] == labels.split()
    assert [split or "-" for split in dataset.splits or ()] == splits.split()


def test_an_empty_class_and_an_unused_table_are_pointed_out(folder_of):
    dataset = scan_folder(folder_of("1.jpg", "labels.csv", "rust/notes.txt"))
    assert said(dataset, "No images were found in “rust”")
    assert said(dataset, "--labels")


@needs_links
def test_links_are_followed_but_never_round_a_loop(folder_of, tmp_path):
    root = folder_of("b/1.jpg", "../elsewhere/2.jpg", "../private.jpg")
    links = {"a": "b", "c": "../elsewhere", "b/loop": "..", "b/up": "../..", "b/3.jpg": "1.jpg"}
    for name, target in {**links, "b/gone.jpg": "nothing", "b/self.jpg": "self.jpg"}.items():
        (root / name).symlink_to(target)
    dataset = scan_folder(root)
    assert dataset.names == ("b/1.jpg", "b/3.jpg", "c/2.jpg")
    assert [s.path for s in dataset.skipped] == ["a", "b/gone.jpg", "b/loop", "b/self.jpg", "b/up"]


def test_a_folder_that_cannot_be_opened_is_listed(folder_of, monkeypatch):
    root, scandir = folder_of("a/1.jpg", "locked/1.jpg"), os.scandir

    def refusing(path):
        if path.name == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        (skipped,) = scan_folder(root).skipped
    assert (skipped.path, "permission denied" in skipped.reason) == ("locked", True)
    with pytest.raises(MilviewerError, match="Cannot open the folder"):
        scan_folder(root / "absent")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8_survive_an_export(folder_of, tmp_path):
    root = folder_of(os.fsdecode(b"th\xe9/caf\xe9.jpg"), "b/1.jpg")
    dataset = scan_folder(root)
    assert dataset.path(1).exists()
    assert dataset.labels == ("b", "th\\udce9")
    write_csv(tmp_path / "l.csv", ["path", "label"], zip(dataset.names, "xy", strict=True))
    assert labelled(root, tmp_path / "l.csv").labels == ("x", "y")


def test_a_scan_can_be_cancelled(folder_of):
    progress = Progress(lambda _: progress.cancel())
    with pytest.raises(Cancelled):
        scan_folder(folder_of("a/1.jpg"), progress=progress)


FOLDERS = st.sampled_from(["a", "b", "train", "test", "val", "images", "unlabelled", "no_label"])


@given(trails=st.sets(st.lists(FOLDERS, max_size=4).map(tuple), max_size=7))
def test_any_tree_lists_each_image_once_with_a_label_from_its_own_path(tmp_path_factory, trails):
    root = tmp_path_factory.mktemp("tree")
    for trail in trails:
        root.joinpath(*trail).mkdir(parents=True, exist_ok=True)
        root.joinpath(*trail, "1.jpg").touch()
    dataset = scan_folder(root)
    assert sorted(dataset.names) == sorted("/".join([*trail, "1.jpg"]) for trail in trails)
    for name, label in zip(dataset.names, dataset.labels, strict=True):
        assert label in (None, *name.split("/")[:-1])
        assert label != "unlabelled"
