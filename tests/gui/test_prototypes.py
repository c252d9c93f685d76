import errno
import os
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from milviewer.learning.inspection.ranking import distinct_patterns
from tests.gui.person import (
    answering,
    choose,
    click,
    click_row,
    control,
    go_to,
    save_plot,
    settle,
    texts,
    wait_until,
)
from tests.gui.seeing import (
    inspected,
    overlay_in_sight,
)

LIST = "Prototypes, the most telling first"
AT_THE_MODELS = "Finished, at the model's own prototype"
ELSEWHERE = "Finished, at another local minimum"


@pytest.fixture
def page(window):
    """The teaching example, rewound, at the highest speed."""
    choose(window, "teaching")
    settle(window)
    page = window.prototypes
    assert page.isVisible()
    QTest.keyClick(control(page, "Speed"), Qt.Key_End)
    click(control(page, "Rewind"))
    return page


def scrub(page, key=Qt.Key_End):
    settle(page.window())
    QTest.keyClick(control(page, "Position in the replay"), key)


def pixel(page, place):
    return page.player.plot.to_pixel(place).toPoint()


def easternmost(page):
    return int(page.player.playback.replay.points[:, 0].argmax())


def drag_start(page, to, release=True):
    plot = page.player.plot.viewport()
    QTest.mousePress(plot, Qt.LeftButton, pos=pixel(page, page.player.playback.replay.path[0]))
    QTest.mouseMove(plot, to)
    if release:
        QTest.mouseRelease(plot, Qt.LeftButton, pos=to)
    settle(page.window())


def test_playing_glides_through_every_half_step_to_the_models_prototype(page):
    transport, said, times = page.player.transport, {}, []
    transport.moved.connect(lambda: said.setdefault(page.player.headline.text()))
    transport.moved.connect(lambda: times.append(transport.time))
    click(control(page, "Play"))
    wait_until(lambda: not transport.playing)
    halves = [f"Iteration {n} of 5: {half}" for n in range(1, 6) for half in ("match", "move")]
    assert list(said) == [*halves, AT_THE_MODELS]
    assert times == sorted(times)
    assert any(time % 1 for time in times)
    click(control(page, "Play"))
    assert (transport.time, transport.playing) == (0, True)


def test_steps_go_both_ways_and_stop_at_the_start(window, page):
    transport = page.player.transport
    for _ in range(3):
        choose(window, "step")
    wait_until(lambda: transport.time == 3, 5)
    assert "bars are x and y: orange is above average, blue below" in texts(page)
    assert "In 2 bags another instance is now nearer" in texts(page)
    strip = control(page, "Matches")
    assert sum(strip.tile(n).title.endswith("new") for n in range(len(strip))) == 2
    click(control(page, "Step back"))
    wait_until(lambda: transport.time == 2, 5)
    assert "moves to the average" in texts(page)
    for _ in range(4):
        choose(window, "step_back")
    assert transport.time == 0


def test_a_click_on_the_slider_goes_there_and_pauses(page):
    click(control(page, "Play"))
    slider = control(page, "Position in the replay")
    click(slider, QPoint(slider.width() * 3 // 4, slider.height() // 2))
    assert page.player.transport.time == pytest.approx(11 * 3 / 4, abs=0.4)
    assert not page.player.transport.playing


def test_the_replay_waits_while_another_page_is_shown(window, page):
    click(control(page, "Play"))
    go_to(window, "Results")
    time = page.player.transport.time
    QTest.qWait(300)
    assert page.player.transport.time == time
    go_to(window, "Prototypes")
    wait_until(lambda: page.player.transport.time > time, 5)


def test_a_dragged_start_reaches_the_other_minimum_and_there_is_a_way_back(window, page):
    vectors = window.session.model.learner.prototypes.vectors.copy()
    drag_start(page, pixel(page, page.player.playback.replay.points[easternmost(page)]))
    wait_until(lambda: ELSEWHERE in texts(page), 20)
    assert "% above the model's" in texts(page)
    assert np.array_equal(window.session.model.learner.prototypes.vectors, vectors)
    click(control(page, "Back to the model's start"))
    scrub(page)
    assert AT_THE_MODELS in texts(page)
    scrub(page, Qt.Key_Home)
    assert "at the centre of its cluster" in texts(page)


def test_the_run_follows_a_start_that_is_still_held(page):
    place = page.player.playback.replay.points[easternmost(page)]
    drag_start(page, pixel(page, place), release=False)
    assert (
        pixel(page, page.player.playback.replay.path[0]) - pixel(page, place)
    ).manhattanLength() < 3
    assert not page.player.transport.playing
    QTest.mouseRelease(page.player.plot.viewport(), Qt.LeftButton)


def test_a_click_on_an_instance_starts_there_and_shows_its_bag(window, page):
    replay, point = page.player.playback.replay, easternmost(page)
    click(page.player.plot, pixel(page, replay.points[point]))
    settle(window)
    assert np.array_equal(
        page.player.playback.replay.trace.vectors[0], replay.problem.points[point]
    )
    selection, bags = (
        window.session.selection.current,
        window.session.training.study.extraction.bags,
    )
    assert bags.starts[selection.image] + selection.region == replay.problem.rows[point]


def test_the_keyboard_picks_moves_and_restores_the_start(window, page):
    plot, own = control(page, "Replay"), page.player.playback.replay
    QTest.keyClick(plot, Qt.Key_Left)
    QTest.keyClick(plot, Qt.Key_Return)
    scrub(page)
    assert own.points[page.player.playback.replay.picked, 0] == own.points[:, 0].max()
    assert ELSEWHERE in texts(page)
    before = page.player.playback.replay.path[0]
    QTest.keyClick(plot, Qt.Key_Up, Qt.ShiftModifier)
    settle(window)
    across, up = page.player.playback.replay.path[0] - before
    assert (round(across, 5), up > 0) == (0, True)
    QTest.keyClick(plot, Qt.Key_Escape)
    assert page.player.playback.replay is own


def test_zooming_to_the_path_keeps_all_of_it_in_sight(page):
    plot = page.player.plot
    whole = plot.magnification
    click(control(page, "Zoom to the path, or out"))
    assert plot.magnification > whole
    assert all(plot.rect().contains(pixel(page, at)) for at in page.player.playback.replay.path)
    click(control(page, "Zoom to the path, or out"))
    assert plot.magnification == whole


def test_the_overview_opens_the_curve_that_is_clicked(window, page):
    first = page.player.playback
    objective = first.replay.trace.objective
    click_row(control(page, LIST), 1)
    settle(window)
    page.player.curves.setCurrentWidget(page.overview)
    assert page.overview.viewRange()[1][0] <= 0, "a slight fall must look slight"
    assert page.player.playback.prototype != first.prototype
    on_curve = page.overview.getViewBox().mapViewToScene(QPointF(4, objective[8] / objective[0]))
    click(page.overview.viewport(), page.overview.mapFromScene(on_curve))
    settle(window)
    assert (
        page.player.playback.prototype
        == window.session.selection.current.prototype
        == first.prototype
    )


def test_choosing_a_class_lists_and_opens_its_prototypes(window, page):
    QTest.keyClick(control(page, "Class"), Qt.Key_End)
    settle(window)
    listed = control(page, LIST)
    assert {listed.tile(n).title for n in range(len(listed))} == {"B", "C"}
    assert page.player.title.text().startswith("B and C: ")


def test_a_prototype_or_pattern_chosen_elsewhere_is_replayed(table_window):
    session = table_window.session
    learner = session.model.learner
    session.selection.select(prototype=len(learner.prototypes) - 1)
    page = go_to(table_window, "Prototypes")
    assert page.player.playback.prototype == len(learner.prototypes) - 1
    session.selection.select(pattern=0)
    settle(table_window)
    assert page.player.playback.prototype in learner.patterns.prototypes_of(0)


def test_the_replay_follows_the_chosen_image_but_not_into_the_normal_class(table_window):
    session = table_window.session
    session.document.set_draft(session.document.draft.changed({"normal": "ash"}))
    session.document.apply_draft()
    page = go_to(table_window, "Prototypes")
    assert page.player.playback.label == "birch"
    for image, label in ((2, "cedar"), (0, "cedar"), (1, "birch")):
        session.selection.select(image=image)
        settle(table_window)
        assert control(page, "Class").currentText() == page.player.playback.label == label


def test_on_images_the_best_pattern_leads_and_each_run_ends_at_its_prototype(image_window):
    page, session = go_to(image_window, "Prototypes"), image_window.session
    listed, learner = control(page, LIST), session.model.learner
    prototypes, opened = learner.prototypes, page.player.playback.prototype
    best = learner.patterns.prototypes_of(distinct_patterns(learner, prototypes.classes[opened])[0])
    gaps = np.square(prototypes.vectors[best] - prototypes.vectors[opened]).sum(axis=1)
    assert (gaps <= 0.1 * prototypes.radii[best]).any()
    assert listed.currentIndex().row() == 0
    for position in (len(listed) - 1, 1, 0):
        click_row(listed, position)
        scrub(page)
        playback = page.player.playback
        assert playback.replay.steps // 2 == prototypes.iterations[playback.prototype]
        assert np.allclose(
            playback.replay.trace.vectors[-1], prototypes.vectors[playback.prototype]
        )
    assert overlay_in_sight(image_window) == "Matches"
    first, strip = control(page, "First matches"), control(page, "Matches")
    pairs = [(first.tile(n), strip.tile(n)) for n in range(len(strip))]
    assert all(start.hint == end.hint for start, end in pairs), "a column is one picture"
    differing = [start.picture.key != end.picture.key for start, end in pairs]
    assert differing == sorted(differing, reverse=True)
    assert sum(differing) == (playback.replay.matches(0) != playback.replay.trace.matches[-1]).sum()
    click_row(strip, len(strip) - 1)
    name = f"{playback.label}/{inspected(image_window)}"
    assert strip.tile(len(strip) - 1).hint == f"The match in {name}"


def test_a_new_theme_keeps_the_moment_and_a_new_model_starts_afresh(window, page):
    session = window.session
    scrub(page)
    choose(window, "dark")
    choose(window, "light")
    assert AT_THE_MODELS in texts(page)
    session.document.set_draft(session.document.draft.changed({"clusters": 2}))
    session.document.apply_draft()
    settle(window)
    playback = page.player.playback
    assert len(control(page, LIST)) <= 2
    assert len(session.model.learner.prototypes) < 6
    vector = session.model.learner.prototypes.vectors[playback.prototype]
    assert np.allclose(playback.replay.trace.vectors[-1], vector)


def test_the_exported_gif_loops_through_the_whole_replay(window, page, tmp_path):
    with answering(tmp_path / "replay.gif"):
        click(control(page, "Export the replay as a GIF…"))
    settle(window)
    with Image.open(tmp_path / "replay.gif") as gif:
        assert gif.info["loop"] == 0
        assert gif.n_frames > 100
        first = np.asarray(gif.convert("RGB"))
        gif.seek(gif.n_frames - 1)
        assert gif.info["duration"] >= 3000
        assert (np.asarray(gif.convert("RGB")) != first).any(axis=2).sum() > 2000


def test_a_cancelled_export_or_a_full_disk_leaves_the_old_file(window, page, tmp_path, monkeypatch):
    path = tmp_path / "replay.gif"
    path.write_bytes(b"old")
    with answering(path.with_suffix(""), "Replace"):
        choose(window, "gif")
    wait_until(lambda: window.session.jobs.status.done > 0)
    choose(window, "cancel")
    settle(window)

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    monkeypatch.setattr("milviewer.gui.pages.prototypes.gif._MOST_FRAMES", 1)
    with answering(path.with_suffix(""), "Replace", "Close") as said:
        choose(window, "gif")
    settle(window)
    assert "No space left" in said[-1]
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_the_plane_and_the_objective_are_saved_as_drawings(page, tmp_path):
    scrub(page)
    for name, word in (("Replay", "start"), ("Objective", "total squared distance")):
        save_plot(control(page, name), tmp_path / "plot.svg")
        assert word in "".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
