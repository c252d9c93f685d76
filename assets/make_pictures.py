"""Pictures of the real window on the demo: ``python -m assets.make_pictures FOLDER``."""

import argparse
import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QSettings, qInstallMessageHandler

from milviewer.gui.app.launch import application
from milviewer.gui.app.window import Window
from milviewer.gui.state.selection import Overlay
from milviewer.learning.inspection.ranking import distinct_patterns, telling_prototypes
from tests.gui.person import answering, choose, drop, go_to, settle

SIZE = (1440, 860)
REPLAY_MOMENT = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages-only", action="store_true", help="leave out the animation")
    line = parser.parse_args()
    line.folder.mkdir(parents=True, exist_ok=True)
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    qInstallMessageHandler(lambda *_: None)  # Offscreen, Qt remarks on all that it cannot do.
    _app = application()
    with tempfile.TemporaryDirectory() as preferences:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, preferences)
        window = Window()
        window.resize(*SIZE)
        window.show()
        try:
            tour(window, line.folder, animate=not line.pages_only)
        finally:
            window.session.jobs.close()
    print(f"Saved a picture of each page in {line.folder}.")


def tour(window: Window, folder: Path, animate: bool) -> None:
    session = window.session

    def save(page: str) -> None:
        go_to(window, page)
        window.statusBar().clearMessage()
        window.grab().save(str(folder / f"{page.lower()}.png"))

    window.files.open_demo()
    settle(window)
    study = session.training.completed
    learner = study.model.learner
    save("Images")

    pattern = int(distinct_patterns(learner, 0)[0])
    first = int(learner.patterns.prototypes_of(pattern)[0])
    row = int(study.examples[first, 0])
    session.selection.select_row(row, overlay=Overlay.CLUSTERS)
    save("Clusters")
    session.selection.select_row(row, pattern=pattern, overlay=Overlay.EVIDENCE)
    save("Patterns")

    telling = int(telling_prototypes(learner, 0)[0])
    session.selection.select_row(
        int(study.examples[telling, 0]), prototype=telling, overlay=Overlay.MATCHES
    )
    go_to(window, "Prototypes")
    window.prototypes.player.transport.seek(REPLAY_MOMENT)
    save("Prototypes")
    if animate:
        (folder / "replay.gif").unlink(missing_ok=True)
        with answering(folder.absolute() / "replay.gif"):
            choose(window, "gif")
        settle(window)

    mistake = study.evaluation.trials.images[study.evaluation.mistakes()[0]]
    session.selection.select(image=int(mistake), pattern=None, overlay=Overlay.EVIDENCE)
    save("Results")

    session.theme.choose("dark")
    drop(window, *(study.dataset.path(int(image)) for image in study.untrained))
    save("Classify")


if __name__ == "__main__":
    main()
