import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPointF, QSizeF, Qt
from PySide6.QtTest import QTest

from milviewer.gui.background.renderers import thumbnail
from milviewer.gui.inspector.picture.source_image import Rendering
from milviewer.gui.inspector.picture.viewport import Viewport
from milviewer.gui.state import corrections
from milviewer.gui.state.selection import Overlay
from milviewer.vision.drawing.evidence import draw_evidence
from milviewer.workflow.inference.previews import at_side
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


def assert_all_tell(window, story):
    """The sentence, the cards and the overlay."""
    cards, rendering = window.inspector.story.cards.shown, window.inspector.picture.viewer.whole
    assert story.shown
    assert story.sentence == window.inspector.story.answer.accessibleDescription()
    assert story.remarks == window.inspector.story.remarks.text()
    assert "of the decision" not in story.remarks, "the cards say that"
    assert tuple(card.place for card in cards) == story.shown
    for number, (card, place) in enumerate(zip(cards, story.places, strict=False), 1):
        share = f"{100 * place.share:.0f} %"
        assert f"place {number} ({place.where}, {share}" in story.sentence
        assert (card.heading.text().lower(), card.share.text()) == (
            place.where,
            f"{share} of the decision",
        )
    expected = draw_evidence(rendering.photo, rendering.regions, story.shown)
    assert np.array_equal(rendering.drawn, expected)
    assert "cluster" not in story.sentence + texts(window.inspector.story)


def test_sentence_cards_overlay_and_thumbnail_show_the_same_places_out_of_fold(image_window):
    window, tested = image_window, image_window.session.training.completed
    fold = tested.evaluation.trial_folds[tested.evaluation.first_trials[0]]
    why = tested.explain(0)
    assert f"the model of fold {fold + 1}, which never saw this image" in texts(window.inspector)
    assert window.inspector.story.probabilities.rows[0] == (
        window.session.training.predictions.class_of(0),
        pytest.approx(window.session.training.predictions.confidence[0], abs=1e-4),
    )
    assert_all_tell(window, why.story())
    large = window.inspector.picture.viewer.whole
    small = draw_evidence(at_side(large.photo, 96), large.regions, why.story().shown)
    assert np.array_equal(thumbnail(tested, 0, 96, Overlay.EVIDENCE).draw(), small)

    cards = window.inspector.story.cards.shown
    sources = [button.crop.source.image for card in cards for button in card.examples]
    assert set(sources) <= set(tested.evaluation.plan.splits[fold][0].tolist())
    assert tested.labelling.class_of(sources[0]) == why.label
    assert cards[0].own.visibleRegion().boundingRect().height() >= 90
    click(cards[0].own)
    assert window.session.selection.current.region == cards[0].place.regions[0]
    click(cards[0].examples[0])
    settle(window)
    assert window.inspector.name.text() == tested.dataset.path(sources[0]).name


def test_any_two_classes_can_be_compared(image_window):
    window, pair = image_window, ("coins and horse", "cat and coffee")
    pick(window, "Class to explain", pair[0])
    pick(window, "Class to compare with", pair[1])
    story = window.session.training.completed.explain(0).story(*pair)
    assert_all_tell(window, story)
    assert "rather than cat and coffee" in story.sentence
    assert f"Against it, a place ({story.doubt.where}) looks like" in story.sentence
    assert (story.doubt.like, legend(window)[-1]) == (pair[1], f"for {pair[1]}")


def test_matches_are_the_final_models(image_window):
    window, session = image_window, image_window.session
    image, _ = session.training.study.extraction.locate(session.training.study.examples[0, 0])
    session.selection.select(image=image, prototype=0)
    rendering = overlay(window, "Matches")
    assert legend(window) == [session.model.prototype_name(0)]
    region = session.training.study.extraction.locate(session.training.study.examples[0, 0])[1]
    untouched = (rendering.drawn == rendering.photo).all(axis=2)
    assert np.bincount(rendering.regions[untouched]).argmax() == region
    session.selection.select(overlay=Overlay.EVIDENCE)
    session.selection.select(image=image, pattern=0, overlay=Overlay.MATCHES)
    click_row(window.pages["Images"].grid, image + 1)
    settle(window)
    assert overlay_in_sight(window) == "Evidence"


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
    best = window.inspector.story.cards.shown[0]
    assert best.heading.text() == f"Instance {evidence.argmax() + 1}"
    assert (
        f"instance {evidence.argmax() + 1} ("
        in window.inspector.story.answer.accessibleDescription()
    )
    study = window.session.training.completed
    corrections.name_cluster(window.session, study, study.clusters.labels[evidence.argmax()], "<b>")
    settle(window)
    assert best.heading.text() == "<b>"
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


def test_a_region_is_outlined_however_its_map_lies_in_memory(table_window):
    viewer, pictures = table_window.inspector.picture.viewer, []
    regions, photo = np.tri(40, 60, dtype=np.uint8), np.zeros((40, 60, 3), np.uint8)
    for laid_out, region in ((regions, None), (regions, 1), (np.asfortranarray(regions), 1)):
        viewer.show_whole(Rendering((0, 0, 1, 1), (40, 60), photo, None, laid_out), str, False)
        viewer.mark(region)
        pictures.append(viewer.grab().toImage())
    assert pictures[0] != pictures[1] == pictures[2]
