import json

import pytest

CLASSIC = ("--features", "classic")


def move(images, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for image in images:
        image.rename(folder / image.name)


def sizes(text):
    return [(fold["train"], fold["test"]) for fold in json.loads(text)["folds"]]


def test_a_test_folder_with_no_labels_is_passed_over(run, own_demo):
    (own_demo / "unlabelled").rename(own_demo / "test")
    for folder in list(own_demo.glob("* and *")):
        move(list(folder.iterdir()), own_demo / "train" / folder.name)
    assert len(sizes(run("evaluate", own_demo, "--json", *CLASSIC))) == 5
    asked = ("evaluate", own_demo / "train", "--test", own_demo / "test", *CLASSIC)
    assert "No test image has a class" in run(*asked, status=1)
    for folder in (own_demo / "train").iterdir():
        move(sorted(folder.iterdir())[:3], own_demo / "val" / folder.name)
    assert sizes(run("evaluate", own_demo, "--json", *CLASSIC)) == [(36, 12)]


def test_a_test_folder_beside_the_classes_is_no_class(run, own_demo):
    for folder in list(own_demo.glob("* and *")):
        move(sorted(folder.iterdir())[:2], own_demo / "test" / folder.name)
    text = run("evaluate", own_demo, "--json", "--repeats", 3, *CLASSIC)
    assert (sizes(text), len(json.loads(text)["classes"])) == ([(40, 8)], 4)
    assert "was not repeated" in text


@pytest.mark.parametrize("way", [("--test", "t.csv"), ("--splits", "s.csv"), ("--holdout", 0.5)])
def test_a_setting_cannot_add_a_second_way_to_split(run, bag_table, way):
    assert "one way to split" in run("evaluate", bag_table, *way, "--set", "folds=3", status=1)


def test_check_names_a_class_that_lies_in_one_group(run, tmp_path):
    rows = ["1,a,p,1", "2,a,p,2", "3,b,q,3", "4,b,r,4"]
    (table := tmp_path / "bags.csv").write_text("\n".join(["bag,label,group,f1", *rows]))
    assert json.loads(run("check", table, "--json"))["too_small"] == ["a"]


def test_columns_with_other_names_are_not_taken_by_position(run, bag_table, tmp_path):
    def headed(names):
        (path := tmp_path / f"{names}.csv").write_text(
            bag_table.read_text().replace("f1,f2,f3,f4,f5", names)
        )
        return path

    model = tmp_path / "m.milmodel"
    run("train", headed("area,hue,mass,x,y"), "-o", model)
    expected = run("classify", model, headed("area,hue,mass,x,y"))
    assert run("classify", model, headed("Area,HUE,mass,x,y")) == expected
    assert run("classify", model, bag_table) == expected
    assert "columns “area”" in run("classify", model, headed("hue,mass,x,y,z"), status=1)
    run("train", bag_table, "-o", model)
    assert run("classify", model, headed("f0,f1,f2,f3,f4")) == expected
    assert "columns “f5”" in run("classify", model, headed("f2,f1,f3,f4,z"), status=1)


def test_the_row_of_an_unreadable_file_falls_to_no_other(run, own_demo, tmp_path):
    images = sorted(own_demo.glob("* and */*"))
    (own_demo / images[1].name).write_bytes(b"")
    rows = [
        f"{image.relative_to(own_demo).as_posix()},{'train' if number % 4 else 'test'}"
        for number, image in enumerate(images)
    ]
    splits = tmp_path / "splits.csv"
    splits.write_text("\n".join(["path,split0", f"{images[1].name},test", *rows]))
    text = run("evaluate", own_demo, "--splits", splits, "--json", *CLASSIC)
    assert sizes(text) == [(36, 12)]
    assert [sum(row) for row in json.loads(text)["confusion"]] == [3, 3, 3, 3]
