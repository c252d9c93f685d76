"""Label tables and split files as other tools write them."""

import json

import pytest

from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.data.folders.reading import scan_folder
from milviewer.data.layout_settings import LayoutSettings
from milviewer.data.tables.splits import read_splits
from milviewer.workflow.inputs.sources import Source, read_dataset
from tests.data.labelled import labelled

NUMBERED = "1.jpg 2.jpg 3.jpg"
STATIONS = "s1/1.jpg s1/2.jpg s2/1.jpg"
SLIDES = "s1/0.jpg s1/1.jpg s2/0.jpg s3/deeper/0.jpg"


@pytest.fixture
def label(folder_of, saved):
    def read(text, names=NUMBERED, name="table.csv", **settings):
        return labelled(folder_of(*names.split()), saved(text, name), **settings)

    return read


@pytest.fixture
def find(folder_of):
    def read(names, tables, **settings):
        root = folder_of(*names.split())
        for name, text in tables.items():
            (root / name).write_text(text, encoding="utf-8")
        return read_dataset(Source(root), Progress(), LayoutSettings(**settings))

    return read


def tasks(image, choice="{}"):
    """Label Studio's JSON-MIN. Its ids count the tasks, in another order than the files."""
    return [
        {"id": task, "annotator": 1, "choice": choice.format(kind), "image": image.format(n)}
        | {"annotation_id": task, "created_at": f"2024-0{task}-01", "lead_time": task / 2}
        for task, (n, kind) in enumerate([(2, "b"), (3, "a"), (1, "a")], 1)
    ]


def as_csv(records):
    rows = [records[0], *(record.values() for record in records)]
    return "\n".join(",".join(f'"{cell}"' for cell in row) for row in rows)


@pytest.mark.parametrize(
    "image",
    [
        "/data/upload/7/0a1b2c3d-{}.jpg",
        "/data/upload/7/0a1b2c3d-{}.png",
        "/data/local-files/?d=photos%2Fimages%2F{}.jpg",
        "https://example.org/bucket/{}.jpg?Expires=5",
        "{}_jpg.rf.0123456789abcdef.jpg",
        "{}.CR2",
    ],
)
def test_images_are_matched_by_name_and_never_by_the_number_of_the_task(label, image):
    for name, write in (("a.csv", as_csv), ("a.json", json.dumps)):
        dataset = label(write(tasks(image)), name=name)
        assert (dataset.labels, dataset.skipped) == (tuple("aba"), ())
        assert "table_conventions=false" in dataset.notes[0]


@pytest.mark.parametrize("name", ["{}.dcm", "{}.CR2", "https://example.org/{}.jpg?size=2"])
def test_file_names_under_any_heading_go_before_the_task_number(label, name):
    rows = (f"{task},{name.format(n)},{kind}" for task, n, kind in ("12b", "23a", "31a"))
    assert label("\n".join(["id,scan,label", *rows])).labels == tuple("aba")


@pytest.mark.parametrize("name", ["other{}.jpg", "other{}.dcm", "other{}"])
def test_a_column_of_files_that_fit_nothing_does_not_leave_it_to_the_task_number(label, name):
    with pytest.raises(MilviewerError, match="No row"):
        label(as_csv(tasks(name)))


def test_names_may_stand_under_any_heading_beside_an_id(label):
    assert label("id,code,label\n1,y,b\n2,x,a\n", "x.jpg y.jpg").labels == tuple("ab")


def test_an_archives_own_ids_name_images(label):
    text = "id,url,label\n5017,x/medium.jpg,a\n90210,y/medium.jpg,b\n"
    assert label(text, "5017.jpg 90210.jpg").labels == tuple("ab")


def test_a_date_is_no_upload_prefix_and_spaces_survive_an_upload(label):
    assert label("20240101-1.jpg,a\n20240101-2.jpg,b\n3.jpg,b\n").labels == (None, None, "b")
    text = "/data/upload/1/0a1b2c3d-leaf_1.jpg,a\n/data/upload/1/12345678-leaf_2.jpg,b\n"
    assert label(text, "leaf_(1).jpg leaf_(2).jpg").labels[-2:] == tuple("ab")


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(
            json.dumps({"file_name": f"{n}.jpg", "label": [c]}) for n, c in enumerate("aba", 1)
        ),
        json.dumps({"1.jpg": "a", "2.jpg": "b", "3.jpg": "a"}, indent=2),
        json.dumps(
            [
                {
                    "data": {"image": task["image"]},
                    "annotations": [
                        {
                            "result": [
                                {
                                    "from_name": "leaf",
                                    "type": "choices",
                                    "value": {"choices": [task["choice"]]},
                                }
                            ]
                        }
                    ],
                }
                for task in tasks("{}.jpg")
            ]
        ),
    ],
)
def test_json_is_a_table_too(label, text):
    assert label(text, name="a.jsonl").labels == tuple("aba")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1}\n{"a"', "line 2"),
        ('{"images": [], "info": {}}', "a record for each"),
        ("[1]", "a record"),
    ],
)
def test_other_json_gets_a_message(label, text, message):
    with pytest.raises(MilviewerError, match=message):
        label(text, name="a.json")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (
            "RootFolder,File,RelativePath,Species\nx,1.jpg,s1,a\nx,2.jpg,s1,b\nx,1.jpg,s2,a",
            STATIONS,
        ),
        ("camera,file,seen\ns1,1.jpg,a\ns1,2.jpg,b\ns2,1.jpg,a", STATIONS),
        ("s1,1.jpg,a\ns1,2.jpg,b\ns2,1.jpg,a", STATIONS),
        ("dir,file,label\nC:\\old\\s1,1.jpg,a\nC:\\old\\s1,2.jpg,b\nC:\\old\\s2,1.jpg,a", STATIONS),
        ("site,cam,file,label\nn,c1,1,a\nn,c2,1,b\ns,c1,1,a", "n/c1/1.jpg n/c2/1.jpg s/c1/1.jpg"),
        ("folder,file,label\ns1,1,a\ns1,2,b\ns1,3,a\ns9,1,c", "s1/1.jpg s1/2.jpg s1/3.jpg"),
    ],
)
def test_a_folder_in_one_column_joins_the_name_in_another(label, text, names):
    assert label(text, names).labels == tuple("aba")


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("case_id,slide_id,label\np1,s1,a\np2,s2,b\np3,s3,a", "s1 s1 s2 s3"),
        ("case_id,slide_id,label\np1,s1,a\np2,s2,b\np1,s3,a", "p1 p1 p2 p1"),
        ("folder,diagnosis\ns1,a\ns2,b\ns3,a\ns4,b", "s1 s1 s2 s3"),
        ("s1.tif,a\ns2.tif,b\ns3.tif,a", "s1.tif s1.tif s2.tif s3.tif"),
    ],
)
def test_a_row_may_label_a_folder_which_is_then_a_group(label, text, groups):
    dataset = label(text, SLIDES)
    assert (dataset.labels, dataset.groups) == (tuple("aaba"), tuple(groups.split()))


def test_numbered_slides_are_not_taken_for_their_numbered_tiles(label):
    names = "1/1.jpg 1/2.jpg 1/3.jpg 2/1.jpg 2/2.jpg 3/1.jpg"
    assert label("slide,label\n1,a\n2,b\n3,a", names).labels == tuple("aaabba")


def test_a_table_of_other_images_does_not_label_the_class_folders(label):
    with pytest.raises(MilviewerError, match="No row"):
        label("file,kind\nx.jpg,s1\ny.jpg,s2", SLIDES)


def with_cells(heading, cells):
    rows = (f'{number}.jpg,"{cell}"' for number, cell in enumerate(cells, 1))
    return "\n".join([f"file,{heading}", *rows]), " ".join(
        f"{n + 1}.jpg" for n in range(len(cells))
    )


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("label", ["rust", "scab", "rust scab"]),
        ("label", ["rust", "scab", "rust, scab"]),
        ("label", ["rust", "scab", "rust|mould"]),
        ("label", ["a", "b", "a x", "b x", "b x y"]),
        ("tags", ["a", "b", "a x", "b x"]),
        ("choice", ["a", "b", '{""choices"": [""a"", ""c""]}']),
        ("label", ["['a']", "['b']", "['a', 'b']"]),
    ],
)
def test_several_labels_in_a_cell_get_a_message_that_names_the_row(label, heading, cells):
    with pytest.raises(MilviewerError, match=r"row 4, column 2.*several labels.*combine_labels"):
        label(*with_cells(heading, cells))
    assert len(set(label(*with_cells(heading, cells), combine_labels=True).labels)) == len(cells)


@pytest.mark.parametrize(
    "cells",
    [
        ["rust", "leaf rust", "stem rust"],
        ["apple", "pear", "rotten apple", "rotten pear"],
        ["Tomato healthy", "Tomato blight", "Potato healthy", "Potato blight"],
        ["carcinoma", "carcinoma, invasive", "Pepper, bell"],
        ["1", "5", "1,5"],
        ["mammalia;canidae;fox", "mammalia;felidae;lynx"],
    ],
)
def test_a_label_of_several_words_is_one_label(label, cells):
    assert label(*with_cells("label", cells)).labels == tuple(cells)


def test_two_ones_in_a_row_get_a_message_that_names_it(label):
    text = "file,a,b\n1.jpg,1,0\n2.jpg,1,1\n3.jpg,0,0\n"
    with pytest.raises(MilviewerError, match=r"row 3: “2.jpg” has several labels, “a” and “b”"):
        label(text)
    assert label(text, combine_labels=True).labels == ("a", "a + b", None)


def test_a_column_of_marks_is_a_class_whatever_it_is_called(label):
    text = "filename, defect, mouse, Unlabeled\n1.jpg, 1, 0, 0\n2.jpg, 0, 1, 0\n3.jpg, 0, 0, 1\n"
    assert (label(text).labels, label(text).groups) == (("defect", "mouse", None), None)


def test_several_tables_are_read_together(folder_of, saved):
    root = folder_of(*NUMBERED.split())
    train, test = saved("1.jpg,a\n2.jpg,b", "train.csv"), saved("3.jpg,a", "test_labels.csv")
    dataset = labelled(root, train, test)
    assert (dataset.labels, dataset.splits) == (tuple("aba"), ("train", "train", "test"))
    with pytest.raises(MilviewerError, match=r"“2.jpg” is “b” in .*train.csv, but “c” in"):
        labelled(root, train, saved("2.jpg,c"))


SPLIT_FOLDERS = "test/1.jpg train/1.jpg train/2.jpg"


@pytest.mark.parametrize(
    "tables",
    [
        {
            "train/_classes.csv": "filename, a, b\n1.jpg, 0, 1\n2.jpg, 1, 0",
            "test/_classes.csv": "filename, a, b\n1.jpg, 1, 0",
        },
        {
            "train/metadata.csv": "file_name,label\n1.jpg,b\n2.jpg,a",
            "test/metadata.jsonl": '{"file_name": "1.jpg", "label": "a"}',
        },
        {"metadata.csv": "file_name,label\ntrain/1.jpg,b\ntrain/2.jpg,a\ntest/1.jpg,a"},
        {"train.csv": "id,target\n1,b\n2,a", "test.csv": "id,target\n1,a"},
    ],
)
def test_tables_with_known_names_are_used_unasked(find, tables):
    dataset = find(SPLIT_FOLDERS, tables)
    assert (dataset.labels, dataset.splits) == (tuple("aba"), ("test", "train", "train"))
    assert "find_labels=false" in dataset.notes[0]
    assert find(SPLIT_FOLDERS, tables, find_labels=False).labels == (None,) * 3


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("metadata.csv", "file_name,text\na/1.jpg,a cat\nb/2.jpg,a dog"),
        ("metadata.csv", "file_name,label\na/1.jpg,x"),
        ("metadata.csv", "filename,species\na/1.jpg,oak\nb/2.jpg,elm"),
        ("metadata.csv", "author,year\nsomeone,2020"),
        ("labels.csv", "file,label\n1.jpg,x\n2.jpg,y"),
    ],
)
def test_class_folders_do_not_give_way_to_just_any_table(find, name, text):
    dataset = find("a/1.jpg b/2.jpg", {name: text})
    assert (dataset.labels, dataset.notes) == (tuple("ab"), ())


@pytest.mark.parametrize("cells", [("a cat", "a dog", "two cats"), ("Nikon",) * 3])
def test_captions_and_constants_are_no_classes(find, cells):
    text = "file_name,text\n1.jpg,{}\n2.jpg,{}\n3.jpg,{}".format(*cells)
    assert find(NUMBERED, {"metadata.csv": text}).labels == (None,) * 3


@pytest.mark.parametrize(("folders", "heading"), [("a b", "label"), ("part1 part2", "diagnosis")])
def test_metadata_goes_before_folders_that_only_divide_the_files(find, folders, heading):
    names = [f"{folder}/1.jpg" for folder in folders.split()]
    text = f"file_name,{heading}\n{names[0]},x\n{names[1]},y"
    assert find(" ".join(names), {"metadata.csv": text}).labels == ("x", "y")


def test_a_fault_in_a_table_that_was_found_is_told_but_the_folder_opens(find):
    dataset = find(NUMBERED, {"_classes.csv": "filename,a,b\n1.jpg,1,0\n2.jpg,1,1"})
    assert dataset.labels == (None,) * 3
    assert "row 3: “2.jpg” has several labels" in dataset.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        ",train,val,test\ns1,True,False,False\ns2,False,True,False\ns3,False,False,True",
        "slide,is_train,is_test\ns1,1,0\ns2,1,0\ns3,0,1",
        ",train,val,test\n0,s1,s2,s3",
        "train,test\ns1,s3\ns2,",
    ],
)
def test_a_split_file_may_have_a_column_for_each_side(folder_of, saved, text):
    ((train, test),) = read_splits(saved(text), scan_folder(folder_of(*SLIDES.split()))).folds
    assert (train.tolist(), test.tolist()) == ([0, 1, 2], [3])


def test_a_row_on_both_sides_is_named(label):
    text = "file,label,train,test\n1.jpg,a,1,0\n2.jpg,b,1,0\n3.jpg,a,{},1"
    assert label(text.format(0)).splits == ("train", "train", "test")
    with pytest.raises(MilviewerError, match=r"row 4: “3.jpg” is in “train” and “test”"):
        label(text.format(1))
