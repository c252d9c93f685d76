import shutil
from dataclasses import replace

import pytest

from milviewer import Progress
from milviewer.workflow.pipeline.pipeline import Pipeline
from milviewer.workflow.runs import open_pipeline
from milviewer.workflow.storage.projects import DatasetMissing, open_project, save_project


@pytest.fixture
def opened(tmp_path):
    """Opens files that each hold their own name, with a label table of these rows."""

    def open_(files, rows, data="train", test="test", header="file,label"):
        root = tmp_path / "data"
        for name in files.split():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(name)
        (root / "labels.csv").write_text("\n".join([header, *rows.split()]))
        return open_pipeline(root / data, root / "labels.csv", test=root / test).study

    return open_


APART = "train/1.jpg train/2.jpg test/3.jpg test/4.jpg"
ALIKE = "train/1.jpg train/2.jpg test/1.jpg test/2.jpg"


@pytest.mark.parametrize(
    ("files", "rows"),
    [
        (APART, "1,a 2,b 3,b 4,a"),
        (ALIKE, "test/1.jpg,b test/2.jpg,a train/1.jpg,a train/2.jpg,b"),
        (ALIKE, r"C:\x\test\1.jpg,b C:\x\test\2.jpg,a C:\x\train\1.jpg,a C:\x\train\2.jpg,b"),
        (ALIKE, "1.jpg,a 2.jpg,b test/1.jpg,b test/2.jpg,a"),
        ("train/1.jpg train/2.jpg test/b/1.jpg test/z/2.jpg", "1,a 2,b z/2.jpg,a b/1.jpg,b"),
        ("train/a/1.jpg train/b/2.jpg test/3.jpg test/4.jpg", "3.jpg,b 4.jpg,a"),
    ],
)
def test_one_table_labels_the_training_and_the_test_folder(opened, files, rows):
    dataset = opened(files, rows).dataset
    assert (dataset.labels, dataset.skipped) == (("a", "b", "b", "a"), ())
    assert dataset.splits == ("train", "train", "test", "test")
    assert "unlabelled" not in " ".join(dataset.notes)


def test_a_table_of_the_training_folder_leaves_namesakes_in_the_test_folder_alone(opened):
    dataset = opened("train/1.jpg train/2.jpg test/a/2.jpg test/b/1.jpg", "1.jpg,a 2.jpg,b").dataset
    assert dataset.labels == ("a", "b", "a", "b")
    assert "nothing in “test”" in " ".join(dataset.notes)


def test_a_project_keeps_several_tables(tmp_path):
    (tmp_path / "set").mkdir()
    tables = [tmp_path / f"{name}.csv" for name in "ab"]
    for table in tables:
        (tmp_path / "set" / f"{table.stem}1.jpg").write_text(table.stem)
        table.write_text(f"{table.stem}1.jpg,{table.stem}")
    save_project(open_pipeline(tmp_path / "set", tables), tmp_path / "a.milproject", Progress())
    assert open_project(tmp_path / "a.milproject", Progress()).study.dataset.labels == ("a", "b")


def test_a_row_that_fits_both_folders_labels_neither(opened):
    dataset = opened(f"{APART} test/1.jpg", "1,a 2,b 3,b 4,a").dataset
    assert dataset.labels == (None, "b", None, "b", "a")
    assert "fits several images" in dataset.skipped[0].reason


def test_groups_and_exclusions_reach_the_test_folder(opened):
    study = opened(APART, "1,a,p, 2,b,q, 3,b,q, 4,a,r,true", header="file,label,group,excluded")
    assert study.dataset.groups == ("p", "q", "q", "r")
    assert study.labelling.excluded.tolist() == [False, False, False, True]


def test_a_test_folder_inside_the_training_folder_is_not_trained_on(opened):
    study = opened("1.jpg 2.jpg later/3.jpg", "1,a 2,b later/3,b", ".", "later")
    assert (study.dataset.labels, study.training.tolist()) == (("a", "b", "b"), [0, 1])


def test_one_table_labels_the_bags_of_a_test_table(tmp_path):
    texts = {"a": "bag,f1\np,1\nq,2", "b": "bag,f1\nr,1\ns,2", "l": "bag,label\np,x\nq,y\ns,x\nr,y"}
    for name, text in texts.items():
        (tmp_path / f"{name}.csv").write_text(text)
    data, test, labels = (tmp_path / f"{name}.csv" for name in texts)
    study = open_pipeline(data, labels, test=test).study
    assert study.dataset.labels == ("x", "y", "y", "x")


def test_a_project_moves_with_its_test_folder(opened, tmp_path):
    study = opened(APART, "1,a 2,b 3,b 4,a")
    study = replace(study, edits=study.edits.relabel({study.dataset.names[2]: "c"}))
    save_project(Pipeline(study), tmp_path / "data" / "p.milproject", Progress())
    moved = (tmp_path / "data").rename(tmp_path / "moved")
    assert open_project(moved / "p.milproject", Progress()).study.news == ()
    (moved / "test" / "3.jpg").write_text("retouched")
    again = open_project(moved / "p.milproject", Progress()).study
    assert [again.labelling.class_of(image) for image in range(4)] == ["a", "b", "c", "a"]
    assert [note.split(": ")[0] for note in again.news] == [
        "Since the project was saved, 1 image changed"
    ]


def test_a_project_moves_with_its_test_table(bag_table, tmp_path):
    (folder := tmp_path / "data").mkdir()
    data, test = (shutil.copy(bag_table, folder / name) for name in ("a.csv", "b.csv"))
    study = open_pipeline(data, None, test=folder / ".." / "data" / test.name).study
    save_project(Pipeline(study), folder / "p.milproject", Progress())
    assert (
        open_project(folder.rename(tmp_path / "moved") / "p.milproject", Progress()).study.news
        == ()
    )


def test_each_place_that_has_gone_is_asked_for_in_turn(opened, tmp_path):
    study = opened(APART, "1,a 2,b 3,b 4,a")
    save_project(Pipeline(study), project := tmp_path / "p.milproject", Progress())
    moved_to = {}
    for name in ("test", "labels.csv", "train"):
        (elsewhere := tmp_path / f"new {name}").mkdir()
        now = (tmp_path / "data" / name).rename(elsewhere / name)
        with pytest.raises(DatasetMissing, match=f"data/{name}") as missing:
            open_project(project, Progress(), moved_to)
        assert missing.value.is_table == name.endswith(".csv")
        moved_to[missing.value.place] = now
    again = open_project(project, Progress(), moved_to).study
    assert (again.dataset.labels, again.news) == (study.dataset.labels, ())


def test_a_note_on_how_the_test_table_was_read_is_kept(bag_table, tmp_path):
    test = tmp_path / "later.csv"
    test.write_bytes(bag_table.read_text().replace("b1,", "forêt d'été,").encode("cp1252"))
    notes = open_pipeline(bag_table, None, test=test).study.dataset.notes
    assert any(note.startswith("Test data: later.csv was read as Western") for note in notes)
