import pytest
from hypothesis import given
from hypothesis import strategies as st

from milviewer.core.errors import MilviewerError
from milviewer.data.dataset import Dataset
from milviewer.data.folders.reading import scan_folder
from milviewer.data.tables.splits import read_splits

NAMES = ("a/1.jpg", "a/2.jpg", "b/1.jpg", "b/2.jpg")


@pytest.fixture
def read(saved, tmp_path):
    return lambda text: read_splits(saved(text), Dataset(tmp_path, NAMES, (None,) * 4))


def sides(splits):
    return [(train.tolist(), test.tolist()) for train, test in splits.folds]


def test_each_column_is_a_split(read):
    splits = read(
        "path;label;group;split0;then\nb\\2.jpg;train;g;test;train\na\\1.jpg;train;h;Train;val\n"
        "a\\2.jpg;train;;val;\nb\\1.jpg;train;g;train;train\n"
    )
    assert sides(splits) == [([0, 1, 2], [3]), ([2, 3], [0])]
    assert (splits.groups, splits.notes) == (("h", None, "g", "g"), ())


def test_a_fold_column_numbers_the_test_folds(read):
    splits = read("file,fold\na/1,0\na/2,1\nb/1,1.0\nb/2,0\n")
    assert sides(splits) == [([1, 2], [0, 3]), ([0, 3], [1, 2])]


def test_rows_and_images_that_take_no_part_are_named(read):
    splits = read("a/1.jpg,train\nc/9.jpg,test\nb/1.jpg,test\nb/2.jpg,train\n")
    assert sides(splits) == [([0, 3], [2])]
    assert ["“c/9.jpg”" in splits.notes[0], "“a/2.jpg”" in splits.notes[1]] == [True, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,x\na/1,train\na/2,tset\nb/1,test\n", "row 3, column 2.*“tset”"),
        ("path,split\na/1,train\na/1,test\n", "“test” here, but “train” in row 2"),
        ("path,split\na/1,train\n", "no images to test"),
        ("path,label\na/1,a\n", "no column of train and test"),
        ("path,split\n1.jpg,train\n2.jpg,test\n", "several images are called"),
    ],
)
def test_an_unclear_file_gets_a_message(read, text, message):
    with pytest.raises(MilviewerError, match=message):
        read(text)


def test_the_published_splits_keep_each_tile_on_one_side(real_data):
    splits = read_splits(real_data / "splits" / "tiles.csv", scan_folder(real_data / "tiles"))
    assert len(splits.folds) == 5
    for train, test in splits.folds:
        assert len(train) + len(test) == 592
        assert not {splits.groups[i] for i in train} & {splits.groups[i] for i in test}


CELLS = st.lists(st.sampled_from(["train", "test", "val", "", "1", "fold"]), max_size=3)


@given(rows=st.lists(st.tuples(st.sampled_from([*NAMES, "path", "x"]), CELLS), max_size=6))
def test_no_file_puts_an_image_on_both_sides(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any splits.csv"
    path.write_text("\n".join(",".join([name, *cells]) for name, cells in rows))
    try:
        splits = read_splits(path, Dataset(path.parent, NAMES, (None,) * 4))
    except MilviewerError:
        return
    assert all(train and test and not set(train) & set(test) for train, test in sides(splits))
