import csv
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

import milviewer
from milviewer.cli.main import main
from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.data.tables.marks import Mark, read_marks
from milviewer.vision.maps.class_map import ClassMap, total_area
from milviewer.vision.maps.refining import Appearance
from milviewer.workflow.evaluation.maps import masked_images, read_masks, score_maps
from milviewer.workflow.export.tables import write_marks_of
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.pipeline.cluster_edits import named
from milviewer.workflow.pipeline.workers import ALL_CORES
from milviewer.workflow.runs import open_pipeline
from milviewer.workflow.storage.projects import open_project, save_project
from tests.leaves import LEAF, SIZE, write_leaves

CLASSIC = {"features": "classic", "folds": 2}


@pytest.fixture(scope="module")
def leaves(tmp_path_factory):
    return write_leaves(tmp_path_factory.mktemp("leaves") / "leaves")


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    return write_leaves(tmp_path_factory.mktemp("new") / "new", count=2, seed=1)


@pytest.fixture(scope="module")
def model(leaves):
    return milviewer.train(leaves, **CLASSIC)


def truth_of(picture):
    folder = picture.parents[1]
    return read_masks([folder.with_name(f"{folder.name}-masks") / picture.relative_to(folder)])


def overlap(found, wanted):
    return (found & wanted).sum() / (found | wanted).sum()


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def marks_file(folder, *rows, header="path,x,y,kind"):
    (path := folder / "marks.csv").write_text("\n".join([header, *rows]))
    return path


@pytest.mark.parametrize(
    ("palette", "inside"),
    [([0, 0, 0, 128, 0, 0], 1), ([255, 255, 255, 0, 0, 0], 0), ([68, 1, 84, 253, 231, 37], 1)],
)
def test_the_background_of_a_palette_mask_is_black_or_else_index_0(tmp_path, palette, inside):
    indices = np.eye(4, dtype=np.uint8)
    (image := Image.fromarray(indices)).putpalette(palette)
    image.save(tmp_path / "mask.png")
    assert np.array_equal(read_masks([tmp_path / "mask.png"]), indices == inside)


def test_a_mask_outlines_the_lesions_and_is_empty_for_other_classes(model, new):
    why = model.explain(new / "rust/0.png")
    heat = why.heat("rust")
    assert why.mask("rust").shape == SIZE[::-1]
    assert overlap(why.mask("rust"), truth_of(new / "rust/0.png")) > 0.7
    assert 0 <= heat.min() < 0.1 < 0.9 < heat.max() <= 1
    assert not why.mask("scab").any()
    assert not why.heat("healthy").any()


def test_a_normal_picture_has_no_mask_of_any_class(model, new):
    why = model.explain(new / "healthy/0.png")
    assert not any(why.mask(label).any() for label in why.classes)


def test_an_unknown_class_or_a_bag_has_no_map(model, new):
    with pytest.raises(MilviewerError, match="no class 'mould'"):
        model.explain(new / "rust/0.png").heat("mould")
    bags = [np.random.default_rng(n).normal(n % 2, size=(3, 2)) for n in range(12)]
    with pytest.raises(MilviewerError, match="no picture"):
        milviewer.train(bags, ["a", "b"] * 6).explain(bags[0]).mask("a")


def test_a_model_of_format_1_maps_its_evidence():
    samples = Path(__file__).parents[1] / "samples/format-1"
    picture = min((samples / "pictures").rglob("*.*"))
    why = milviewer.load_model(samples / "classic.milmodel").explain(picture)
    mask = np.asarray(Image.fromarray(why.mask()).resize(why.regions.shape[::-1]))
    evidence = why.evidence_for()[why.regions]
    assert evidence[mask].mean() > max(0, evidence[~mask].mean())


def test_classify_measures_areas_and_saves_masks_and_spots(model, new, tmp_path):
    model.save(saved := tmp_path / "m.milmodel")
    out = {"-o": tmp_path / "a.csv", "--masks": tmp_path / "masks", "--spots": tmp_path / "s.csv"}
    words = [str(word) for pair in out.items() for word in pair]
    assert main(["classify", str(saved), str(new), *words]) == 0
    answers, spots = rows_of(out["-o"]), rows_of(out["--spots"])
    assert list(answers[0])[-3:] == ["error", "area", "spots"]
    assert len(answers) == 6
    for row in answers:
        picture, own = Path(row["path"]), [spot for spot in spots if spot["path"] == row["path"]]
        mask = (
            np.asarray(Image.open(out["--masks"] / row["label"] / f"{picture.stem}-mask.png")) > 0
        )
        assert np.array_equal(mask, model.explain(picture).mask(row["label"]))
        assert float(row["area"]) == pytest.approx(mask.mean(), rel=0.1)
        assert int(row["spots"]) == len(own) == (0 if row["label"] == "healthy" else 2)
        for spot in own:
            x, y, width, height = (int(spot[key]) for key in ("x", "y", "width", "height"))
            assert truth_of(picture)[y : y + height, x : x + width].mean() > 0.5


def test_one_mark_does_not_hide_the_lesions_that_look_a_little_different():
    pixels, scores = np.full((64, 64, 3), (60, 130, 50), np.uint8), np.zeros((8, 8))
    pixels[8:24, 8:24], pixels[40:56, 40:56] = (200, 130, 30), (150, 90, 30)
    scores[1:3, 1:3] = scores[5:7, 5:7] = 1
    picture = Appearance(pixels, 64)
    after_one, after_five = (
        picture.heat(scores, picture.looks[:, [16] * marks, 16].T, enough=5) for marks in (1, 5)
    )
    assert min(after_one[16, 16], after_one[48, 48]) > 0.5
    assert after_five[48, 48] < 0.5 < after_five[16, 16]


def test_ignoring_the_background_gives_the_share_of_the_leaf(leaves, new, tmp_path):
    marks = marks_file(tmp_path, "rust/0.png,5,5,ignore", "rust/0.png,190,140,ignore")
    why = milviewer.train(leaves, marks=marks, **CLASSIC).explain(new / "rust/0.png")
    leaf = Image.new("1", SIZE)
    ImageDraw.Draw(leaf).ellipse(LEAF, 1)
    assert total_area(why.class_map().spots) == pytest.approx(
        why.mask().sum() / np.sum(leaf), rel=0.15
    )


def test_not_here_takes_a_place_out_of_the_mask(leaves, model, tmp_path):
    spot = model.explain(leaves / "rust/0.png").class_map().spots[0]
    x, y = spot.x + spot.width // 2, spot.y + spot.height // 2
    marked = milviewer.train(
        leaves, marks=marks_file(tmp_path, f"rust/0.png,{x},{y},not here"), **CLASSIC
    )
    marked.save(tmp_path / "m.milmodel")
    assert model.explain(leaves / "rust/0.png").mask("rust")[y, x]
    assert (
        not milviewer.load_model(tmp_path / "m.milmodel")
        .explain(leaves / "rust/0.png")
        .mask("rust")[y, x]
    )


def test_a_fold_never_sees_the_marks_on_its_test_pictures(leaves):
    plain = open_pipeline(leaves, settings=CLASSIC)
    before = plain.evaluated(Progress())
    image = before.dataset.positions["rust/0.png"]
    marks = [Mark("rust/0.png", 100, 75, "here"), Mark("rust/0.png", 5, 5, "ignore")]
    after = plain.changed(edits=Edits().mark(marks)).evaluated(Progress())
    for fold, (_, test) in enumerate(after.evaluation.plan.splits):
        odds = [study.evaluation.folds[fold].probabilities for study in (before, after)]
        heats = [study.explain_held_out(test[-1], fold).heat("rust") for study in (before, after)]
        assert np.array_equal(*odds) == np.array_equal(*heats) == (image in test)


def test_maps_are_scored_against_the_masks_that_came_with_the_data(leaves):
    study = open_pipeline(leaves, settings=CLASSIC).evaluated(Progress())
    scores = score_maps(study, masked_images(study), ALL_CORES, Progress())
    assert len(scores) == 16
    assert np.mean([score.average_precision for score in scores.values()]) > 0.8
    assert max(score.chance for score in scores.values()) < 0.05


def test_marks_are_saved_exported_and_read_back(leaves, tmp_path):
    marks = (Mark("rust/0.png", 199, 149, "not here"), Mark("scab/1.png", 0, 0, "ignore"))
    pipeline = open_pipeline(leaves, settings=CLASSIC).changed(edits=Edits().mark(marks))
    save_project(pipeline, tmp_path / "p.milproject", Progress())
    study = open_project(tmp_path / "p.milproject", Progress()).study
    write_marks_of(study, tmp_path / "marks.csv")
    assert tuple(study.read_marks(tmp_path / "marks.csv", Progress())) == marks
    assert study.edits.moved({"rust/0.png": "b.png"}).marks[0] == Mark(
        "b.png", 199, 149, "not here"
    )


@pytest.mark.parametrize(
    ("header", "row"),
    [("Kind;Y;X;File name", "Not_Here;7,9;3;rust\\0.png"), ("", "rust/0.png,3.0,7,not here")],
)
def test_a_marks_file_is_read_as_people_type_it(leaves, tmp_path, header, row):
    read = open_pipeline(leaves).study.read_marks(
        marks_file(tmp_path, row, header=header), Progress()
    )
    assert read == [Mark("rust/0.png", 3, 7, "not here")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("rust/0.png,200,5,here", "row 2.*outside.*200 pixels wide"),
        ("rust/0.png,5,-1,here", "outside.*150 pixels high"),
        ("rust/0.png,5,nan,here", "not a number"),
        ("rust/0.png,5,5,there", "no kind of mark"),
        ("rust/0.png,5,5,here\nrust/99.png,5,5,here", "row 3.*no such image"),
    ],
)
def test_a_bad_mark_is_refused_with_its_row(leaves, tmp_path, row, message):
    with pytest.raises(MilviewerError, match=message):
        milviewer.train(leaves, marks=marks_file(tmp_path, row), **CLASSIC)


@given(st.integers(0, 999), st.integers(1, 30), st.integers(1, 30))
def test_spots_add_up_to_the_mask_and_avoid_what_is_ignored(seed, rows, columns):
    random = np.random.default_rng(seed)
    ignored = random.random((rows, columns)) < 0.2
    found = ClassMap.of(random.random((rows, columns)), ignored, (rows, columns))
    assert not found.mask()[ignored].any()
    assert sum(spot.pixels for spot in found.spots) == found.mask().sum()
    assert total_area(found.spots) == pytest.approx(found.mask().sum() / max(1, (~ignored).sum()))


def test_a_defect_of_a_new_kind_is_outlined_too(model, new, tmp_path):
    picture = Image.open(new / "healthy/0.png")
    picture.paste((20, 220, 230), (90, 65, 112, 87))
    picture.save(tmp_path / "odd.png")
    mask = model.explain(tmp_path / "odd.png").mask()
    assert mask[65:87, 90:112].sum() > 0.7 * max(mask.sum(), 22 * 22)


def test_a_place_that_may_be_in_thousands_is_refused_only_if_both_readings_fit(leaves, tmp_path):
    dataset, path = (
        open_pipeline(leaves).study.dataset,
        marks_file(tmp_path, "rust/0.png,1.250,5,here"),
    )
    assert read_marks(path, dataset, lambda _: (150, 200), Progress())[0].x == 1
    with pytest.raises(MilviewerError, match=r"could be 1\.25 or 1250"):
        read_marks(path, dataset, lambda _: (3000, 4000), Progress())


def test_a_locator_outlives_a_new_name_but_not_a_new_mark(leaves):
    pipeline = open_pipeline(leaves, settings=CLASSIC)
    study = pipeline.trained(Progress())
    renamed = pipeline.changed(edits=named(study, study.edits, [0], "vein")).trained(Progress())
    assert renamed.model.locator is study.model.locator
    mark = Mark(study.dataset.names[-1], 5, 5, "not here")
    marked = pipeline.changed(edits=study.edits.mark([mark])).trained(Progress())
    assert marked.model.locator.marked.shows.tolist() == [False]
