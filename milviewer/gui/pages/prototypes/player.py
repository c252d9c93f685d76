"""One prototype's replay: its plot, the objective, the caption and the matches, all in step."""

import math
from collections.abc import Callable
from functools import cached_property, partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from milviewer.core.arrays import Floats
from milviewer.core.cores import single_threaded_blas
from milviewer.gui.background.jobs import Latest
from milviewer.gui.background.saving import may_save_view, start_saving
from milviewer.gui.pages.prototypes.gif import Recorder
from milviewer.gui.pages.prototypes.matches import MatchRows
from milviewer.gui.pages.prototypes.narration import caption, headline
from milviewer.gui.pages.prototypes.objective import ObjectivePlot
from milviewer.gui.pages.prototypes.playback import Playback
from milviewer.gui.pages.prototypes.replay_view import ReplayView
from milviewer.gui.pages.prototypes.transport import Transport
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import IconButton, button, column, described, row
from milviewer.gui.widgets.dialogs import ask_save_path
from milviewer.gui.widgets.text import ElidedLabel, label
from milviewer.learning.inspection.replay import Replay
from milviewer.learning.inspection.tracing import prototype_problem
from milviewer.workflow.pipeline.stages import Trained

_ROOMY_HEIGHT = 720
_CROP_SHARE = 0.16
"""Of the height: two rows of crops then take about as much of it as the plots."""


class Player(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.playback: Playback | None = None
        self._wanted: tuple[Trained, int] | None = None
        self._runs: Latest[tuple[Replay, bool]] = Latest(session.jobs, self._arrive)
        self._previewing = False
        self._next_preview: Floats | None = None
        self.plot, self.objective = ReplayView(session), ObjectivePlot(session)
        self.transport, self.matches = Transport(), MatchRows(session)
        self.title, self._extent = ElidedLabel(role="title"), ElidedLabel(role="muted")
        self.headline, self.caption = ElidedLabel(role="heading"), label(wrap=True)
        self._prompt = ElidedLabel("Drag the start, or click a dot", "muted")
        self._back = button("Back to the model's start", self.reset, role="link")
        self._back.hide()
        self.curves = described(QTabWidget(), "Curves")
        self.curves.addTab(self.objective, "This one")
        self._lay_out()
        self.transport.moved.connect(self._draw)
        self.plot.start_moved.connect(self._start_at)
        self.plot.point_picked.connect(self._start_on)
        self.plot.reset_requested.connect(self.reset)
        self.plot.play_requested.connect(self.transport.toggle_playing)

    def _lay_out(self) -> None:
        zoom = IconButton("magnify-scan", "Zoom to the path, or out", self.plot.toggle_close_up)
        export = IconButton("file-gif-box", "Export the replay as a GIF…", self.export_gif)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        story = row(self.headline, None, self._prompt, self._back)
        story.addStrut(self.fontMetrics().height() + 8)  # As high as the link, shown or not.
        self.setLayout(
            column(
                row(self.title, (self._extent, 1), row(zoom, export, spacing=0)),
                self.matches,
                column(story, self.caption, spacing=0),
                self.transport,
                (row((self.plot, 6), (self.curves, 5), spacing=12), 1),
                spacing=4,
            )
        )

    def show_prototype(self, study: Trained, prototype: int) -> None:
        """Replay a prototype. One that is already showing goes on, under its present names."""
        old, self._wanted = self._wanted, (study, prototype)
        if old and old[0].model.learner is study.model.learner:
            if old[1] == prototype:
                if self.playback is not None and self.playback.prototype == prototype:
                    self._show(self.playback.replay)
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
        if playback := self._settled:
            if self._back.hasFocus():
                self.plot.setFocus()
            self._runs.cancel()
            self._next_preview = None
            self._arrive((playback.replay.own, True))

    def export_gif(self) -> None:
        if not may_save_view(self._session):
            return
        if (playback := self.playback) is None:
            self._session.announced.emit("There is no replay to export yet.")
        elif path := ask_save_path(self, "Export the replay", "replay", {"GIF animation": ".gif"}):
            write = partial(self._recorder.write_gif, playback)
            start_saving(self._session, "Exporting the replay", path, write)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """On a large screen or a projector, the words and crops grow."""
        roomy = self.height() >= _ROOMY_HEIGHT
        self.matches.set_side(8 * max(7, round(_CROP_SHARE * self.height() / 8)))
        size = f"font-size: {self.fontInfo().pixelSize() * 5 // 4}px;" if roomy else ""
        for text in (self.headline, self.caption):
            if text.styleSheet() != size:
                text.setStyleSheet(size)
        self.caption.setFixedHeight(2 * self.caption.fontMetrics().lineSpacing() + 2)
        self.plot.font_pixels = self.caption.fontInfo().pixelSize()
        self.plot.redraw()

    @cached_property
    def _recorder(self) -> Recorder:
        return Recorder(self._session, self)

    @property
    def _settled(self) -> Playback | None:
        """The playback, unless another prototype's is on its way."""
        playback, wanted = self.playback, self._wanted
        return playback if playback and wanted and playback.prototype == wanted[1] else None

    def _start_at(self, place: Floats, released: bool) -> None:
        if (playback := self._settled) is None:
            return
        if self._previewing and not released:
            # A newer request would cancel this one, and a quick drag would then show nothing.
            self._next_preview = place
        else:
            replay = playback.replay
            self._request(lambda: replay.from_place(place), play=released)

    def _start_on(self, point: int) -> None:
        if playback := self._settled:
            self._request(partial(playback.replay.from_point, point))
            self._session.selection.select_row(playback.row(point))

    def _request(self, run: Callable[[], Replay], play: bool = True) -> None:
        self._previewing, self._next_preview = not play, None
        self._runs.request(lambda _: (run(), play))

    def _arrive(self, outcome: tuple[Replay, bool]) -> None:
        self._previewing = False
        self._show(*outcome)
        if self._next_preview is not None:
            self._start_at(self._next_preview, released=False)

    def _show(self, replay: Replay | None, play: bool | None = None) -> None:
        """With ``play`` given the clock rewinds; without, it runs on."""
        playback = self.playback = (
            Playback(*self._wanted, replay) if replay and self._wanted else None
        )
        self.title.setText(playback.title if playback else "")
        self._extent.setText(playback.extent if playback else "")
        for plot in (self.plot, self.objective):
            plot.save_action.explain(
                f"{playback.title}, from {playback.extent}" if playback else ""
            )
        elsewhere = replay is not None and replay.original is not None
        self._back.setVisible(elsewhere)
        self._prompt.setVisible(not elsewhere)
        if replay is None or play is not None:
            self.transport.load(replay.steps if replay else 0, bool(play))
        else:
            self._draw()

    def _draw(self) -> None:
        playback, time = self.playback, self.transport.time
        step = math.ceil(time)
        self.plot.show_moment(playback, time)
        self.objective.show_moment(playback.replay if playback else None, time)
        if not self._previewing:
            self.matches.show_step(playback, step)
        self.headline.setText(
            headline(playback.replay, step) if playback else "Preparing the replay…"
        )
        self.caption.setText(
            caption(playback.replay, step, playback.study.bag_kind) if playback else ""
        )


@single_threaded_blas()
def _own_run(study: Trained, prototype: int) -> Replay:
    return Replay.of(prototype_problem(study.model.learner, *study.training_bags(), prototype))
