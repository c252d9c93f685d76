import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPointF, QSizeF, Qt
from PySide6.QtTest import QTest

from milviewer.gui.inspector.picture.source_image import Rendering
from milviewer.gui.inspector.picture.viewport import Viewport
from milviewer.vision.drawing.overlays import draw_evidence
from milviewer.workflow.inference.places import where_is
from tests.gui.choosing import pick, take
from tests.gui.person import click, click_row, settle, texts
from tests.gui.seeing import (
    inspected,
    last_edit,
    overlay_in_sight,
)


def overlay(window, name):
    pick(window, "Overlay", name)
    return window.inspector.picture.viewer.whole


def legend(window):
    return [key.text for key in window.inspector.picture.legend.keys]


def test_a_region_is_named_when_pointed_at_and_selected_with_its_cluster(image_window):
    window, study = image_window, image_window.session.training.study
    viewer = window.inspector.picture.viewer
    region = viewer.region_at(QPointF(viewer.rect().center()))
    cluster = study.clusters.labels[region]
    QTest.mouseMove(viewer, viewer.rect().center())
    assert viewer.caption.startswith(f"{study.clusters.name(cluster)} ·")
    click(viewer)
    assert (window.session.selection.current.region, window.session.selection.current.cluster) == (
        region,
        cluster,
    )
    QTest.keyClick(viewer, Qt.Key_PageDown)
    assert window.session.selection.current.region == region + 1


def test_the_explanation_is_out_of_fold_and_says_so(image_window):
    window, tested = image_window, image_window.session.training.completed
    fold = tested.evaluation.trial_folds[tested.evaluation.first_trials[0]]
    said = texts(window.inspector)
    assert f"the model of fold {fold + 1}, which never saw this image" in said
    assert tested.explain(0).story().sentence in said
    assert window.inspector.story.probabilities.rows[0] == (
        window.session.training.predictions.class_of(0),
        pytest.approx(window.session.training.predictions.confidence[0], abs=1e-4),
    )


def test_any_two_classes_can_be_compared(image_window):
    window = image_window
    pick(window, "Class to explain", "coins and horse")
    pick(window, "Class to compare with", "horse and cat")
    rendering, why = (
        window.inspector.picture.viewer.whole,
        window.session.training.completed.explain(0),
    )
    difference = why.evidence[:, 2] - why.evidence[:, 3]
    assert np.array_equal(
        rendering.drawn, draw_evidence(rendering.photo, rendering.regions, difference)
    )
    assert legend(window) == ["for coins and horse", "for horse and cat"]
    assert "rather than horse and cat" in texts(window.inspector)
    missing = [one for one in window.inspector.story.reasons if one.isVisible()][-1]
    assert missing.lines[0] == "missing"
    click(missing)
    settle(window)
    assert "coins and horse/" in window.inspector.name.toolTip()


def test_matches_follow_the_selected_pattern_or_a_clicked_reason(image_window):
    window, session = image_window, image_window.session
    image, _ = session.training.study.extraction.locate(session.training.study.examples[0, 0])
    session.selection.select(image=image, prototype=0)
    rendering = overlay(window, "Matches")
    assert legend(window) == [session.model.prototype_name(0)]
    region = session.training.study.extraction.locate(session.training.study.examples[0, 0])[1]
    untouched = (rendering.drawn == rendering.photo).all(axis=2)
    assert np.bincount(rendering.regions[untouched]).argmax() == region
    reason = window.inspector.story.reasons[0]
    click(reason)
    assert reason.lines[1] == " + ".join(legend(window)[:-1]) + " (in its fold)"


def test_new_region_settings_are_previewed_before_they_are_applied(image_window):
    window, session, study = image_window, image_window.session, image_window.session.training.study
    overlay(window, "Evidence")
    session.document.set_draft(
        session.document.draft.changed({"segmentation": "grid", "regions": 4})
    )
    settle(window)
    assert overlay_in_sight(window) == "Regions"
    assert window.inspector.picture.viewer.whole.regions.max() == 3
    assert "Preview of the new settings" in texts(window.inspector)
    assert session.training.study is study
    session.document.set_draft(session.document.settings)
    settle(window)
    assert "Preview" not in texts(window.inspector)


def test_a_picture_that_has_gone_says_so(window, own_demo):
    window.files.open_path(own_demo, settings={"features": "classic"})
    settle(window)
    window.session.training.study.dataset.path(1).unlink()
    click_row(window.pages["Images"].grid, 1)
    settle(window)
    assert "cannot be shown" in window.inspector.picture.viewer.message


def test_a_bag_is_rows_of_instances_with_the_strongest_evidence_first(table_window):
    window, table = table_window, table_window.inspector.picture.instances
    evidence = window.session.training.completed.explain(0).evidence_for()
    assert table.items.tolist() == np.argsort(-evidence).tolist()
    click_row(table, 1)
    selection = window.session.selection.current
    assert selection.region == table.items[1]
    assert selection.cluster == window.session.training.study.clusters.labels[selection.region]


def test_the_class_button_changes_only_the_inspected_one(table_window):
    window, grid = table_window, table_window.pages["Images"].grid
    click_row(grid, 3, modifier=Qt.ControlModifier)
    take(window.inspector.label.menu(), "cedar")
    settle(window)
    assert (inspected(window), last_edit(window)) == ("Bag b3", "label 1 bag as cedar")
    assert "But it is labelled cedar" in texts(window.inspector)


sides, shares = st.integers(1, 20_000), st.floats(0, 1)


@given(sides, sides, st.lists(st.tuples(st.floats(0, 9), shares, shares), max_size=8))
def test_the_picture_never_leaves_the_view(width, height, moves):
    view = Viewport(QSizeF(300, 200), QSizeF(width, height))
    for times, x, y in moves:
        view = view.zoomed(times, QPointF(300 * x, 200 * y)).panned(QPointF(900 * x - 450, 900 * y))
        left, top, right, bottom = view.in_sight
        assert -1e-6 <= left < right <= 1 + 1e-6
        assert -1e-6 <= top < bottom <= 1 + 1e-6


def test_zooming_keeps_what_is_under_the_pointer():
    view, pointer = Viewport(QSizeF(300, 200), QSizeF(3000, 2000)), QPointF(40, 150)
    assert view.zoomed(3, pointer).share_at(pointer) == pytest.approx(view.share_at(pointer))


def test_a_region_in_several_pieces_is_placed_where_most_of_it_lies():
    regions = np.zeros((9, 9), int)
    regions[:3, :2] = regions[7:, 7:] = 1
    assert where_is((1,), regions) == "top left"


def test_a_region_is_outlined_however_its_map_lies_in_memory(table_window):
    viewer, pictures = table_window.inspector.picture.viewer, []
    regions, photo = np.tri(40, 60, dtype=np.uint8), np.zeros((40, 60, 3), np.uint8)
    for laid_out, region in ((regions, None), (regions, 1), (np.asfortranarray(regions), 1)):
        viewer.show_whole(Rendering((0, 0, 1, 1), (40, 60), photo, None, laid_out), str, False)
        viewer.mark(region)
        pictures.append(viewer.grab().toImage())
    assert pictures[0] != pictures[1] == pictures[2]
