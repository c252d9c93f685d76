import threading

from milviewer import Progress
from milviewer.gui.state import corrections
from milviewer.gui.state.selection import Overlay
from milviewer.workflow.pipeline import pipeline
from milviewer.workflow.storage.projects import open_project
from tests.gui.person import answering, choose, click, control, go_to, settle, texts, wait_until


def test_a_first_model_is_shown_as_provisional_and_then_replaced(
    window, small_demo, long_wait, monkeypatch, tmp_path
):
    session, training, gate = window.session, window.session.training, threading.Event()
    extract = pipeline.extract

    def held_back(dataset, settings, workers, progress):
        while not gate.wait(0.01):
            progress.check()
        return extract(dataset, settings, workers, progress)

    monkeypatch.setattr(pipeline, "extract", held_back)
    window.files.open_path(small_demo, settings={"features": "classic"})
    wait_until(lambda: training.provisional)
    early, names = training.provisional, training.study.dataset.names
    note = f"Provisional: from {len(early.training)} of {len(names)} images."
    assert f"{note} The final results will replace these." in texts(window)
    seen = int(early.training[0])
    pending = next(image for image in range(len(names)) if early.is_pending(image))

    corrections.exclude(session, [pending], True)
    wait_until(lambda: not training.is_outdated(training.study))
    choose(window, "cancel")
    settle(window)
    assert (len(window.images.grid), training.labelling.excluded.sum()) == (len(names), 1)
    for title in ("Clusters", "Patterns", "Images"):
        said = texts(go_to(window, title))
        assert f"{note} Press Train to go on." in said
        assert "Nothing is left" not in said
        for image in (pending, seen):
            session.selection.select(image=image, overlay=Overlay.MAP)
            settle(window)
    assert "% (provisional)" in texts(window)
    assert session.model is None
    assert not any(window.commands[key].isEnabled() for key in ("save_model", "patterns", "bags"))
    window.prototypes.player.export_gif()
    assert "are provisional" in window.statusBar().currentMessage()
    with answering(project := tmp_path / "early.milproject"):
        choose(window, "save")
    settle(window)
    assert open_project(project, Progress()).results().learner is None

    session.selection.select(image=seen, marked=(seen, pending), region=1)
    selection = session.selection.current
    gate.set()
    click(control(window.images, "Train"))
    settle(window)
    assert "rovisional" not in texts(window)
    assert session.selection.current == selection
    assert training.completed.edits.excluded == (names[pending],)
    assert training.completed.model.learner is session.model.learner
    assert list(long_wait.values()) == [1] * len(names)
