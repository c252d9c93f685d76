"""One prototype's replay: the stage, the objective, the caption and the matches, all in step."""

import math
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QResizeEvent
from PySide6.QtWidgets import QWidget

from milviewer.core.arrays import Floats
from milviewer.core.cores import single_threaded_blas
from milviewer.core.progress import Progress
from milviewer.gui.background.jobs import Latest
from milviewer.gui.background.saving import start_saving
from milviewer.gui.pages.prototypes.gif import write_gif
from milviewer.gui.pages.prototypes.matches import MatchStrip
from milviewer.gui.pages.prototypes.narration import caption, headline
from milviewer.gui.pages.prototypes.objective import ObjectivePlot
from milviewer.gui.pages.prototypes.reel import Reel
from milviewer.gui.pages.prototypes.stage import Stage
from milviewer.gui.pages.prototypes.transport import Transport
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import IconButton, button, column, row
from milviewer.gui.widgets.dialogs import ask_save_path
from milviewer.gui.widgets.text import ElidedLabel, label
from milviewer.learning.inspection.replay import Replay
from milviewer.learning.inspection.tracing import prototype_problem
from milviewer.workflow.pipeline.study import Study

_ROOMY_HEIGHT = 720


class Player(QWidget):
    def __init__(self, session: Session, beside: QWidget) -> None:
        """``beside`` goes under the objective."""
        super().__init__()
        self._session = session
        self.reel: Reel | None = None
        self._wanted: tuple[Study, int] | None = None
        self._runs: Latest[tuple[Replay, bool]] = Latest(session.jobs, self._arrive)
        self._previewing = False
        self._next_preview: Floats | None = None
        self.stage, self.objective = Stage(session), ObjectivePlot(session)
        self.transport, self.matches = Transport(), MatchStrip(session)
        self.title, self._extent = ElidedLabel(role="title"), ElidedLabel(role="muted")
        self.headline, self.caption = ElidedLabel(role="heading"), label(wrap=True)
        self._invitation = ElidedLabel("Drag the start, or click a dot", "muted")
        self._back = button("Back to the model's start", self.reset, role="link")
        self._back.hide()
        self._lay_out(beside)
        self.transport.moved.connect(self._draw)
        self.stage.start_moved.connect(self._start_at)
        self.stage.point_picked.connect(self._start_on)
        self.stage.reset_requested.connect(self.reset)
        self.stage.play_requested.connect(self.transport.toggle_playing)

    def _lay_out(self, beside: QWidget) -> None:
        zoom = IconButton("magnify-scan", "Zoom to the path, or out", self.stage.toggle_close_up)
        export = IconButton("file-gif-box", "Export the replay as a GIF…", self.export_gif)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        story = row(self.headline, None, self._invitation, self._back)
        story.addStrut(self._back.sizeHint().height())
        side = column((self.objective, 1), (beside, 1))
        self.setLayout(
            column(
                row(self.title, (self._extent, 1), row(zoom, export, spacing=0)),
                (row((self.stage, 7), (side, 3), spacing=12), 1),
                self.transport,
                column(story, self.caption, spacing=0),
                self.matches,
                spacing=4,
            )
        )

    def show_prototype(self, study: Study, prototype: int) -> None:
        """Replay a prototype. One that is already showing goes on, under its present names."""
        assert study.model is not None
        old, self._wanted = self._wanted, (study, prototype)
        if old and old[0].model and old[0].model.learner is study.model.learner:
            if old[1] == prototype:
                if self.reel is not None and self.reel.prototype == prototype:
                    self._show(self.reel.replay)
                return
        else:
            self._show(None)
        self._request(partial(_own_run, study, prototype))

    def clear(self) -> None:
        self._wanted = None
        self._runs.cancel()
        self._show(None)

    def reset(self) -> None:
        """Go back to the model's own start."""
        if reel := self._settled:
            if self._back.hasFocus():
                self.stage.setFocus()
            self._runs.cancel()
            self._next_preview = None
            self._arrive((reel.replay.own, True))

    def export_gif(self) -> None:
        if (reel := self.reel) is None:
            self._session.announced.emit("There is no replay to export yet.")
        elif path := ask_save_path(self, "Export the replay", "replay", {"GIF animation": ".gif"}):
            start_saving(self._session, "Exporting the replay", path, partial(write_gif, reel))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """On a large screen or a projector, the words and crops grow."""
        roomy = self.height() >= _ROOMY_HEIGHT
        self.matches.set_large(roomy)
        size = f"font-size: {self.fontInfo().pixelSize() * 5 // 4}px;" if roomy else ""
        for text in (self.headline, self.caption):
            if text.styleSheet() != size:
                text.setStyleSheet(size)
        self.caption.setFixedHeight(2 * self.caption.fontMetrics().lineSpacing() + 2)
        if reel := self._settled:
            self._show(reel.replay)

    @property
    def _settled(self) -> Reel | None:
        """The reel, unless another prototype's is on its way."""
        reel, wanted = self.reel, self._wanted
        return reel if reel and wanted and reel.prototype == wanted[1] else None

    def _start_at(self, place: Floats, released: bool) -> None:
        if (reel := self._settled) is None:
            return
        if self._previewing and not released:
            # A newer request would cancel this one, and a quick drag would then show nothing.
            self._next_preview = place
        else:
            replay = reel.replay
            self._request(lambda: replay.from_place(place), play=released)

    def _start_on(self, point: int) -> None:
        if reel := self._settled:
            self._request(partial(reel.replay.from_point, point))
            self._session.select_row(reel.row(point))

    def _request(self, run: Callable[[], Replay], play: bool = True) -> None:
        self._previewing, self._next_preview = not play, None
        self._runs.request(partial(_worked_out, run, play))

    def _arrive(self, outcome: tuple[Replay, bool]) -> None:
        self._previewing = False
        self._show(*outcome)
        if self._next_preview is not None:
            self._start_at(self._next_preview, released=False)

    def _show(self, replay: Replay | None, play: bool | None = None) -> None:
        """With ``play`` given the clock rewinds; without, it runs on."""
        reel = None
        if replay is not None and self._wanted is not None:
            font = QFont(self.font())
            font.setPixelSize(self.caption.fontInfo().pixelSize())
            reel = Reel(*self._wanted, replay, self._session.theme.colours, font)
        self.reel = reel
        self.title.setText(reel.title if reel else "")
        self._extent.setText(reel.extent if reel else "")
        for plot in (self.stage, self.objective):
            plot.save_action.explain(f"{reel.title}, from {reel.extent}" if reel else "")
        elsewhere = replay is not None and replay.original is not None
        self._back.setVisible(elsewhere)
        self._invitation.setVisible(not elsewhere)
        if replay is None or play is not None:
            self.transport.load(replay.steps if replay else 0, bool(play))
        else:
            self._draw()

    def _draw(self) -> None:
        reel, time = self.reel, self.transport.time
        step = math.ceil(time)
        self.stage.show_moment(reel, time)
        self.objective.show_moment(reel, time)
        if not self._previewing:
            self.matches.show_step(reel, step)
        self.headline.setText(headline(reel.replay, step) if reel else "Preparing the replay…")
        self.caption.setText(caption(reel.replay, step, reel.nouns) if reel else "")


@single_threaded_blas()
def _own_run(study: Study, prototype: int) -> Replay:
    assert study.model is not None
    return Replay.of(prototype_problem(study.model.learner, *study.training_bags(), prototype))


def _worked_out(run: Callable[[], Replay], play: bool, progress: Progress) -> tuple[Replay, bool]:
    return run(), play
