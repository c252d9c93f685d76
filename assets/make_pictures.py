"""Pictures of the real window on the demo: ``python -m assets.make_pictures FOLDER``."""

import argparse
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageQt
from PySide6.QtCore import QSettings, qInstallMessageHandler

from milviewer.core.progress import Progress
from milviewer.gui.app.launch import application
from milviewer.gui.app.window import Window
from milviewer.gui.state.selection import Overlay
from milviewer.learning.inspection.ranking import distinct_patterns, telling_prototypes
from milviewer.workflow.export.figure.writing import write_figure
from milviewer.workflow.pipeline.stages import Completed
from tests.gui.person import choose, drop, go_to, settle

SIZE, VIEWER_SIZE = (1500, 900), (1120, 660)
INSPECTOR_SHARE = 0.29
INSPECTED, VIEWED = "horse and cat/004.jpg", "horse and cat/060.jpg"
"""Two of the demo's clearest explanations."""
REPLAY_MOMENT = 3
FIGURE_WIDTH = 1000
QUALITY = 88


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages-only", action="store_true", help="only the pages, and as PNG")
    line = parser.parse_args()
    line.folder.mkdir(parents=True, exist_ok=True)
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    qInstallMessageHandler(lambda *_: None)  # Offscreen, Qt remarks on all that it cannot do.
    _app = application()
    with tempfile.TemporaryDirectory() as preferences:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, preferences)
        QSettings().setValue("inspector", INSPECTOR_SHARE)
        window = Window()
        window.resize(*SIZE)
        window.show()
        try:
            for name in tour(window):
                if not line.pages_only:
                    shot(window).save(line.folder / f"{name.lower()}.webp", quality=QUALITY)
                elif name in window.pages:
                    shot(window).save(line.folder / f"{name.lower()}.png")
            if not line.pages_only:
                study = window.session.training.completed
                figure(study).save(line.folder / "figure.webp", quality=QUALITY)
        finally:
            window.session.jobs.close()
    print(f"Saved a picture of each page in {line.folder}.")


def tour(window: Window) -> Iterator[str]:
    """Sets the window up for each picture in turn, and gives its name."""
    session = window.session
    window.files.open_demo()
    settle(window)
    study = session.training.completed
    learner = study.model.learner

    session.selection.select(image=study.dataset.positions[INSPECTED])
    go_to(window, "Images")
    yield "Images"
    session.selection.select(image=study.dataset.positions[VIEWED])
    choose(window, "large")
    window.resize(*VIEWER_SIZE)
    yield "Viewer"
    window.resize(*SIZE)
    choose(window, "large")

    go_to(window, "Clusters")
    yield "Clusters"

    pattern = int(distinct_patterns(learner, 0)[0])
    row = int(study.examples[learner.patterns.prototypes_of(pattern)[0], 0])
    session.selection.select_row(row, pattern=pattern, overlay=Overlay.MATCHES)
    go_to(window, "Patterns")
    yield "Patterns"

    telling = int(telling_prototypes(learner, 0)[0])
    session.selection.select_row(int(study.examples[telling, 0]), prototype=telling)
    go_to(window, "Prototypes")
    window.prototypes.player.transport.seek(REPLAY_MOMENT)
    yield "Prototypes"

    mistake = study.evaluation.trials.images[study.evaluation.mistakes()[0]]
    session.selection.select(image=int(mistake), pattern=None, overlay=Overlay.EVIDENCE)
    go_to(window, "Results")
    yield "Results"

    session.theme.choose("dark")
    drop(window, *(study.dataset.path(int(image)) for image in study.untrained))
    go_to(window, "Classify")
    yield "Classify"


def shot(window: Window) -> Image.Image:
    settle(window)
    window.statusBar().clearMessage()
    return ImageQt.fromqpixmap(window.grab()).convert("RGB")


def figure(study: Completed) -> Image.Image:
    with tempfile.TemporaryDirectory() as scratch:
        write_figure(study, path := Path(scratch, "figure.png"), Progress())
        drawn = Image.open(path).convert("RGB")
    drawn.thumbnail((FIGURE_WIDTH, drawn.height), Image.Resampling.LANCZOS)
    return drawn


if __name__ == "__main__":
    main()
