import csv
import io
import json
import os
import shutil
import subprocess
import sys

import pytest
from PIL import Image

from milviewer import evaluate, load_model
from milviewer.cli.arguments import COMMANDS
from milviewer.cli.main import main
from milviewer.workflow.settings import OPTIONS

CLASSIC = ("--features", "classic")


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_an_example(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([*command.split(), "--help"])
    text = capsys.readouterr().out
    assert f"example:\n  milviewer {command}" in text
    assert command != "train" or all(key in text for key in OPTIONS)


def test_check_accounts_for_every_file(run, own_demo):
    (own_demo / "rare").mkdir()
    Image.new("RGB", (9, 9), "red").save(own_demo / "rare" / "only.png")
    (own_demo / "rare" / "broken.jpg").write_text("<html>")
    account = json.loads(run("check", own_demo, "--json"))
    assert (account["images"], account["unlabelled"]) == (53, 4)
    assert sorted(account["classes"].values()) == [1, 12, 12, 12, 12]
    assert account["too_small"] == ["rare"]
    assert [one["path"] for one in account["skipped"]] == ["rare/broken.jpg"]
    assert f"rare/broken.jpg: {account['skipped'][0]['reason']}" in run("check", own_demo)


def test_check_says_first_how_it_read_and_sums_up_long_lists(run, own_demo, tmp_path):
    first, second = sorted(own_demo.glob("c*/*"))[:2]
    (tmp_path / "a.csv").write_text(
        f"file,label\n{first},a\n" + "".join(f"x{n}.png,a\n" for n in range(500))
    )
    (tmp_path / "b.csv").write_text(f"file,label\n{second},b\n")
    command = ("check", own_demo, "--labels", tmp_path / "a.csv", "--labels", tmp_path / "b.csv")
    text, account = run(*command), json.loads(run(*command, "--json"))
    assert text.startswith("The labels are from")
    assert "and 497 more like these" in text
    assert len(text.splitlines()) < 20
    assert (account["classes"], len(account["skipped"])) == ({"a": 1, "b": 1}, 500)


def test_check_counts_no_masks_unless_told_to(run, own_demo):
    picture = min(own_demo.glob("c*/*"))
    Image.new("1", Image.open(picture).size).save(picture.with_name(f"{picture.stem}_mask.png"))
    accounts = [
        json.loads(run("check", own_demo, "--json", "--set", f"find_masks={found}"))
        for found in (True, False)
    ]
    assert [(one["images"], one["masks"]) for one in accounts] == [(52, 1), (53, 0)]


def test_an_archive_and_a_faulty_table_among_the_pictures_are_named(run, tmp_path):
    for name in ("set.zip", "1.png"):
        (tmp_path / name).touch()
    (tmp_path / "_classes.csv").write_text("filename,a,b\n1.png,1,1\n")
    assert "unpack it first" in run("check", tmp_path / "set.zip", status=1)
    assert "row 2: “1.png” has several labels" in run("evaluate", tmp_path, status=1)


def test_check_meets_every_awkward_file(run, real_data):
    folder = real_data / "awkward"
    expected = rows_of((folder / "expected.csv").read_text("utf-8"))
    account = json.loads(run("check", folder, "--json"))
    skipped = {row["path"] for row in expected if row["outcome"] == "skip-with-reason"}
    assert {one["path"] for one in account["skipped"]} == skipped
    loaded = {row["path"] for row in expected if row["outcome"] == "load"}
    references = {p.relative_to(folder).as_posix() for p in folder.rglob("*.png")}
    assert account["images"] == len(loaded | references)


def test_evaluate_prints_what_python_gives(run, bag_table):
    result = json.loads(run("evaluate", bag_table, "--json", "--folds", 3, "--set", "clusters=7"))
    expected = evaluate(bag_table, folds=3, clusters=7)
    assert result["accuracy"] == expected.accuracy
    assert result["confusion"] == expected.confusion.tolist()
    assert result["classes"] == ["ash", "birch", "cedar"]
    assert [fold["test"] for fold in result["folds"]] == [20, 20, 20]
    assert result["baselines"].keys() == {"commonest", "probe", "patterns"}
    text = run("evaluate", bag_table)
    assert "Confusion matrix" in text
    assert "of 20, with" in text


def test_fixed_splits_are_followed(run, bag_table, tmp_path):
    lines = [
        f"b{bag},{'test' if bag < 9 else 'train'},{'test' if bag > 47 else 'train'}"
        for bag in range(60)
    ]
    (splits := tmp_path / "splits.csv").write_text("\n".join(["path,split0,split1", *lines]))
    result = json.loads(run("evaluate", bag_table, "--splits", splits, "--json"))
    assert [(fold["train"], fold["test"]) for fold in result["folds"]] == [(51, 9), (48, 12)]


def test_classify_gives_pythons_answers_and_keeps_a_row_for_a_bad_file(run, model_file, own_demo):
    folder = own_demo / "unlabelled"
    (folder / "0 broken.jpg").write_bytes(b"")
    text = run("classify", model_file, folder, own_demo / "gone.jpg")
    assert text.startswith("path,label,confidence,")
    rows, model = rows_of(text), load_model(model_file)
    assert [bool(row["error"]) for row in rows] == [True, False, False, False, False, True]
    for row in rows[1:-1]:
        why = model.explain(row["path"])
        assert (row["label"], row["unfamiliar"]) == (why.label, str(why.unfamiliar).lower())
        shares = [float(row[f"p({name})"]) for name in why.classes]
        assert shares == pytest.approx(why.probabilities, abs=1e-4)


def test_two_inputs_with_one_name_get_an_overlay_each(run, model_file, own_demo, tmp_path):
    inputs = [min(folder.iterdir()).rename(folder / "same.jpg") for folder in own_demo.glob("co*")]
    for _ in range(2):
        run(
            "classify",
            model_file,
            *inputs,
            "--overlays",
            tmp_path / "out",
            "-o",
            tmp_path / "a.csv",
        )
    overlays = sorted((tmp_path / "out").glob("*/same-evidence*.png"))
    assert {path.parent.name for path in overlays} == {path.parent.name for path in inputs}
    assert len(overlays) == 4
    assert len({path.read_bytes() for path in overlays}) == 2


def test_hostile_names_stay_text(run, own_demo, tmp_path, monkeypatch):
    # Windows allows no quotes or angle brackets in a folder's name.
    quoted, marked = ("a,'b'", "&amp;x") if os.name == "nt" else ('a,"b"', "<b>x")
    for folder, name in zip(
        sorted(own_demo.glob("* and *")), ("=1+1", quoted, marked), strict=False
    ):
        folder.rename(own_demo / name)
    run("train", own_demo, "-o", tmp_path / "m.milmodel", *CLASSIC)
    monkeypatch.chdir(own_demo)
    rows = rows_of(run("classify", tmp_path / "m.milmodel", "=1+1", quoted))
    assert {row["label"] for row in rows} == {"'=1+1", quoted}
    assert not any(cell.startswith("=") for row in rows for cell in row.values())


def test_a_table_is_classified_by_its_columns_names(run, bag_table, tmp_path):
    run("train", bag_table, "-o", model := tmp_path / "m.milmodel")
    cells = [line.split(",") for line in bag_table.read_text().splitlines()]
    (turned := tmp_path / "turned.csv").write_text(
        "\n".join(",".join([c[0], *c[:1:-1]]) for c in cells)
    )
    rows = rows_of(run("classify", model, bag_table))
    assert [row["label"] for row in rows] == ["ash", "birch", "cedar"] * 20
    assert rows_of(run("classify", model, turned)) == rows


def test_a_model_holds_crops_only_when_asked(run, small_demo, model_file, tmp_path):
    run("train", small_demo, "-o", tmp_path / "m.milmodel", "--crops", *CLASSIC)
    model = load_model(tmp_path / "m.milmodel")
    assert len(model.crops) == len(model.learner.prototypes.vectors)
    assert load_model(model_file).crops is None


def test_the_cache_can_be_seen_and_cleared(run, small_demo, tmp_path, monkeypatch):
    monkeypatch.setenv("MILVIEWER_CACHE", str(tmp_path))
    run("evaluate", small_demo, *CLASSIC)
    full, cleared = (
        float(run("cache", *flag).split(": ")[1].split()[0]) for flag in ([], ["--clear"])
    )
    assert cleared < 0.2 < full


def test_a_mistake_gets_one_line(run, own_demo, model_file, bag_table, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    one = shutil.copytree(min(own_demo.iterdir()), tmp_path / "one" / "only").parent
    (junk := tmp_path / "junk.milmodel").write_text("junk")
    for arguments, status, words in [
        (["evaluate", empty], 1, "no images in"),
        (["evaluate", one, "--set", "normal=none"], 1, "only one class"),
        (["check", tmp_path / "nowhere"], 1, "nothing at"),
        (["classify", junk, own_demo], 1, "junk.milmodel"),
        (["classify", model_file, tmp_path / "nowhere"], 1, "nothing at"),
        (["train", bag_table, "-o", bag_table], 1, "also an input"),
        (["train", bag_table, "-o", tmp_path / "no" / "m.milmodel"], 1, "no folder"),
        (["train", bag_table], 2, "required"),
        (["evaluate", bag_table, "--folds", 1], 1, "from 2 to 100"),
        (["evaluate", bag_table, "--set", "clusters"], 2, "KEY=VALUE"),
        (["evaluate", bag_table, "--folds", 3, "--holdout", 0.5], 2, "not allowed with"),
        (["evaluate", bag_table, "--jobs", 0], 1, "1 or more"),
        (["evalute"], 1, "did you mean the command evaluate"),
    ]:
        assert words in run(*arguments, status=status)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_the_commands_that_need_none_are_named():
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    done = subprocess.run(
        [sys.executable, "-m", "milviewer"], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "no display" in done.stderr
    assert "evaluate" in done.stderr
