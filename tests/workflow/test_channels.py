import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from milviewer import MilviewerError, Progress, evaluate, load_model, train
from milviewer.cli.main import main
from milviewer.workflow.extraction import describing
from milviewer.workflow.inference.classifying import classify
from milviewer.workflow.inputs.checking import check
from milviewer.workflow.pipeline.workers import Workers
from milviewer.workflow.runs import open_pipeline
from milviewer.workflow.storage.projects import open_project, save_project

RELEASED = Path(__file__).parents[1] / "samples" / "format-1-channels"
QUICK = {"features": "classic", "folds": 3, "regions": 12, "jobs": 1}


def stain(random, kind, top=3000):
    plane = random.normal(0, top / 60, (48, 48))
    for row, column in random.integers(0, 44, (5, 2)):
        plane[row : row + 4, slice(column, column + 4) if kind == "spots" else slice(None)] = top
    return (plane + 500).astype(np.uint16)


def write_set(root, count, as_files=False, seed=0):
    """The class shows only in the last channel, which is far dimmer than the others."""
    random = np.random.default_rng(seed)
    for kind in ("spots", "stripes"):
        (root / kind).mkdir(parents=True)
        for n in range(6):
            planes = [*(stain(random, "spots") for _ in range(count - 1)), stain(random, kind, 90)]
            if as_files:
                for w, plane in enumerate(planes, 1):
                    tifffile.imwrite(root / kind / f"{kind}{n}_w{w}.tif", plane)
            else:
                tifffile.imwrite(root / kind / f"{kind}{n}.tif", np.dstack(planes))
    return root


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    return write_set(tmp_path_factory.mktemp("pairs"), 2, as_files=True)


def test_a_class_in_the_fifth_channel_is_found_and_the_folds_share_the_scale(tmp_path):
    settings = {"features": "classic"}
    study = open_pipeline(write_set(tmp_path, 5), settings=settings).evaluated(Progress())
    assert study.evaluation.accuracy > 0.9
    assert all(fold.extraction is study.extraction for fold in study.folds)
    regions = study.extraction.region_map(0)
    assert np.unique(regions).tolist() == list(range(study.extraction.bags.sizes[0]))


def test_a_channel_that_is_left_out_has_no_say(pairs, tmp_path):
    model = train(pairs, channels="w1", **QUICK)
    for w, kind in ((1, "spots"), (2, "stripes")):
        shutil.copy(pairs / kind / f"{kind}0_w{w}.tif", tmp_path / f"mixed_w{w}.tif")
    mixed, own = map(model.explain, (tmp_path / "mixed_w1.tif", pairs / "spots" / "spots0_w1.tif"))
    assert mixed.probabilities.tolist() == own.probabilities.tolist()


def test_a_saved_model_joins_the_channel_files_of_new_pictures(pairs, tmp_path):
    train(pairs, **QUICK).save(tmp_path / "m.milmodel")
    model, files = load_model(tmp_path / "m.milmodel"), sorted((pairs / "stripes").iterdir())
    assert model.explain(files[1]).label == "stripes"
    for inputs in ([pairs / "stripes"], files):
        rows = [(one.name, one.label) for one in classify(model, inputs, Progress())]
        assert rows == [(str(path), "stripes") for path in files[::2]]
    shutil.copy(files[0], tmp_path / "alone_w1.tif")
    Image.new("RGB", (9, 9)).save(tmp_path / "photo.jpg")
    tifffile.imwrite(tmp_path / "five.tif", np.ones((5, 20, 20), np.uint16))
    for name, held in {"alone_w1.tif": "grey", "photo.jpg": "colour", "five.tif": "5 ch"}.items():
        with pytest.raises(MilviewerError, match=rf"{held}.*have 2 channels \(w1, w2\)"):
            model.explain(tmp_path / name)


def test_classifying_a_time_series_says_that_one_frame_was_read(pairs, tmp_path, capsys):
    (model := train(pairs, **QUICK)).save(tmp_path / "m.milmodel")
    film = tmp_path / "film.tif"
    tifffile.imwrite(film, np.ones((3, 2, 20, 20), "u2"), imagej=True, metadata={"axes": "TCYX"})
    with pytest.warns(UserWarning, match="Only the first frame"):
        model.explain(film)
    main(["classify", str(tmp_path / "m.milmodel"), str(film)])
    assert "Only the first frame" in capsys.readouterr().err


def test_check_counts_pictures_and_says_how_they_were_read(pairs):
    account = check(open_pipeline(pairs).study, Workers(1), Progress())
    assert account.classes == {"spots": 6, "stripes": 6}
    assert "Each picture has 2 channels (w1, w2)" in " ".join(account.notes)
    assert len(open_pipeline(pairs, settings={"channel_files": False}).study.dataset) == 24


@pytest.mark.parametrize("cell", ["{}_w1.tif", "{}_w2.tif", "{}"])
def test_a_label_table_names_a_picture_by_any_file_or_their_shared_part(pairs, tmp_path, cell):
    stems = [f"{kind}{n}" for kind in ("spots", "stripes") for n in range(6)]
    rows = [f"{cell.format(stem)},{'ab'[n % 2]}" for n, stem in enumerate(stems)]
    (tmp_path / "labels.csv").write_text("\n".join(["file,label", *rows]))
    assert open_pipeline(pairs, tmp_path / "labels.csv").study.dataset.labels == ("a", "b") * 6


def test_a_test_folder_of_channel_files_is_joined_too(pairs, tmp_path):
    test = write_set(tmp_path, 2, as_files=True, seed=1)
    assert evaluate(pairs, test=test, features="classic", regions=12).confusion.trace() == 12


def test_a_file_overwritten_after_hashing_spoils_no_later_run(tmp_path, monkeypatch):
    monkeypatch.setenv("MILVIEWER_CACHE", str(tmp_path / "cache"))
    root = write_set(tmp_path / "set", 2)
    untouched = shutil.copytree(root, tmp_path / "copy")
    describe_all = describing.Describer.describe_all

    def overwrite_first(*arguments):
        shutil.copy(root / "stripes" / "stripes0.tif", root / "spots" / "spots0.tif")
        return describe_all(*arguments)

    def extracted(folder):
        return (
            open_pipeline(folder, settings={"features": "classic"}).prepared(Progress()).extraction
        )

    with monkeypatch.context() as patch:
        patch.setattr(describing.Describer, "describe_all", overwrite_first)
        raced = extracted(root)
    assert raced.digests[0] == raced.digests[6]
    later = extracted(untouched).bags
    monkeypatch.setenv("MILVIEWER_CACHE", str(tmp_path / "empty cache"))
    np.testing.assert_array_equal(later[0], extracted(untouched).bags[0])


ROUNDS_AS_LINUX = pytest.mark.xfail(
    sys.platform == "win32",
    reason="this model of grey pictures learned the rounding errors in their colour, which differ",
)


@pytest.mark.parametrize("name", ["stacks", pytest.param("files", marks=ROUNDS_AS_LINUX)])
def test_format_1_goes_on_reading_the_first_page_of_each_file(name, tmp_path):
    """The samples were written by the release of format 1, from 16-bit multi-channel files."""
    expected = json.loads((RELEASED / "expected.json").read_text())[name]
    model = load_model(RELEASED / f"{name}.milmodel")
    model.save(tmp_path / "again.milmodel")
    answers = classify(load_model(tmp_path / "again.milmodel"), [RELEASED / name], Progress())
    found = {one.path.relative_to(RELEASED / name).as_posix(): one for one in answers}
    assert {key: one.probabilities[0] for key, one in found.items()} == pytest.approx(
        expected, abs=2e-3
    )
    project = open_project(RELEASED / f"{name}.milproject", Progress())
    save_project(project, tmp_path / "again.milproject", Progress())
    for opened in (project, open_project(tmp_path / "again.milproject", Progress())):
        assert opened.study.dataset.names == tuple(expected)
        assert opened.results().learner is not None
        assert opened.results().evaluation is not None
        assert opened.prepared(Progress()).extraction.scale == model.scale


def test_translocation_is_told_by_its_second_channel(real_data):
    assert evaluate(real_data / "translocation", features="classic").accuracy >= 0.95
