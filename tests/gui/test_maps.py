import csv

import numpy as np
import pytest
from PIL import Image

from milviewer.data.tables.marks import Mark
from milviewer.vision.drawing.overlays import MAP_COLOUR
from tests.gui.choosing import pick, take
from tests.gui.person import answering, choose, click, click_row, control, go_to, settle, texts
from tests.leaves import write_leaves


@pytest.fixture(scope="module")
def leaves(tmp_path_factory):
    return write_leaves(tmp_path_factory.mktemp("leaves") / "leaves", count=6)


@pytest.fixture
def leaf_window(window, leaves):
    window.files.open_path(leaves, settings={"features": "classic", "folds": 2})
    settle(window)
    window.session.selection.select(
        image=window.session.training.study.dataset.positions["rust/0.png"]
    )
    settle(window)
    return window


def legend(window):
    return [key.text for key in window.inspector.picture.legend.keys]


def click_pixel(window, x, y):
    viewer = window.inspector.picture.viewer
    share = (x + 0.5) / 200, (y + 0.5) / 150
    click(viewer, viewer.viewport.place((*share, *share)).topLeft().toPoint())
    settle(window)


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_the_map_outlines_lesions_and_marks_change_it(leaf_window, leaves, tmp_path):
    window, viewer = leaf_window, leaf_window.inspector.picture.viewer
    pick(window, "Overlay", "Map")
    before = legend(window)
    assert before[0] == "rust"
    assert before[1].endswith("2 spots")
    drawn = viewer.whole.drawn.astype(int)
    outline = np.abs(drawn - MAP_COLOUR).sum(axis=2) < 120
    truth = Image.open(leaves.with_name("leaves-masks") / "rust/0.png").resize(outline.shape[::-1])
    assert np.argwhere(outline).mean(axis=0) == pytest.approx(
        np.argwhere(truth).mean(axis=0), abs=15
    )

    click(control(window.inspector, "Large viewer"))
    settle(window)
    click(control(window.panes.large, "Ignore"))
    click_pixel(window, 8, 140)
    (mark,) = window.session.document.edits.marks
    assert (mark.image, mark.kind) == ("rust/0.png", "ignore")
    assert (mark.x, mark.y) == pytest.approx((8, 140), abs=1)
    assert legend(window)[2] == "ignored"
    assert float(legend(window)[1].split()[1]) > 1.5 * float(before[1].split()[1])
    with answering(tmp_path / "marks.csv"):
        choose(window, "marks")
    settle(window)

    click_pixel(window, 8, 140)
    assert legend(window) == before
    choose(window, "undo")
    assert viewer.marking.marks == [mark]
    choose(window, "clear_marks")
    assert viewer.marking.marks == []
    with answering(tmp_path / "marks.csv"):
        choose(window, "marks_table")
    settle(window)
    assert viewer.marking.marks == [Mark("rust/0.png", mark.x, mark.y, "ignore")]


def test_results_show_areas_by_class_and_score_the_maps(leaf_window, tmp_path):
    window, page = leaf_window, go_to(leaf_window, "Results")
    bar = page.views.tabBar()
    click(bar, bar.tabRect(page.views.indexOf(page.areas)).center())
    settle(window)
    assert "Areas are estimates" in texts(page)
    areas = {page.areas.table.cell(n, 0).text: page.areas.table.cell(n, 1).text for n in range(3)}
    assert areas["healthy"].startswith("0.0 %")
    assert 1.5 < float(areas["rust"].split()[0]) < 3.5
    click(control(page, "Score the maps"))
    settle(window)
    assert "On 12 unseen pictures" in texts(page)
    assert float(page.areas.table.cell(1, 3).text.split()[0]) > 70
    click_row(page.areas.gallery, 1)
    settle(window)
    assert legend(window)[0] == "rust"
    with answering(tmp_path / "areas.csv"):
        choose(window, "areas")
    settle(window)
    rows = rows_of(tmp_path / "areas.csv")
    assert [row["spots"] for row in rows if row["label"] != "scab"] == ["0"] * 6 + ["2"] * 6


def test_classify_exports_masks_and_spots(leaf_window, leaves, tmp_path):
    window, page = leaf_window, go_to(leaf_window, "Classify")
    page.add_paths([leaves / "scab/1.png"])
    settle(window)
    click(control(window.inspector, "Large viewer"))
    click(control(window, "Map overlay"))
    settle(window)
    assert not window.inspector.picture.viewer.marking.isVisible()
    click(control(window, "Back"))
    for entry, path in (("Masks as pictures…", tmp_path), ("Spots as CSV…", tmp_path / "s.csv")):
        with answering(path):
            take(control(page, "Export").menu(), entry)
    settle(window)
    assert legend(window)[0] == "scab"
    pixels = np.count_nonzero(Image.open(tmp_path / "1-mask.png"))
    assert sum(int(row["pixels"]) for row in rows_of(tmp_path / "s.csv")) == pytest.approx(
        pixels, rel=0.1
    )
