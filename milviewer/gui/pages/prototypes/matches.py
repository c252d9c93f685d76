"""The crop of each bag's match: at the start, and below that in step with the replay."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from milviewer.gui.background.renderers import Picture
from milviewer.gui.pages.prototypes.narration import changes
from milviewer.gui.pages.prototypes.playback import CHANGED, Playback
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import column
from milviewer.gui.widgets.gallery import Gallery, Tile
from milviewer.gui.widgets.text import ElidedLabel
from milviewer.workflow.inference.bag_previews import bars_key

_SIDE_OF_BARS = 52
_FETCHED_AHEAD = 12


class MatchRows(QWidget):
    """A bag keeps its column throughout. A table's instances, which are bars, get one small row."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._side, self._pictures = _SIDE_OF_BARS, True
        self.first, self.now = _Row(session, "First matches"), _Row(session, "Matches")
        self._first_heading, self._heading = ElidedLabel(role="muted"), ElidedLabel(role="muted")
        self.now.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        for one, other in ((self.first, self.now), (self.now, self.first)):
            one.horizontalScrollBar().valueChanged.connect(other.horizontalScrollBar().setValue)
        self.setLayout(column(self._first_heading, self.first, self._heading, self.now, spacing=0))
        self.set_side(self._side)

    def set_side(self, side: int) -> None:
        self._side = side
        self.first.fit(side, captioned=False)
        self.now.fit(side if self._pictures else _SIDE_OF_BARS, captioned=not self._pictures)

    def show_step(self, playback: Playback | None, step: int) -> None:
        if playback is not None:
            self._introduce(playback, step)
        self.first.show_step(playback if self._pictures else None, 0)
        self.now.show_step(playback, step)

    def leading_crops(self, count: int) -> list[Picture]:
        """Those of the first columns."""
        tiles = (row.tile(n) for row in (self.first, self.now) for n in range(min(len(row), count)))
        return [tile.picture for tile in tiles if tile.picture]

    def _introduce(self, playback: Playback, step: int) -> None:
        study = playback.study
        if self._pictures != study.kind.has_pictures:
            self._pictures = study.kind.has_pictures
            self.first.setVisible(self._pictures)
            self._first_heading.setVisible(self._pictures)
            self.set_side(self._side)
        self._first_heading.setText(f"At the start: the nearest region of each {study.unit}")
        self._heading.setText(
            changes(playback.replay, step, study.bag_kind)
            if self._pictures
            else bars_key(study.dataset.feature_names)
        )


class _Row(Gallery):
    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name, classes=False)
        self._shown: tuple[Playback, int] | None = None
        self.setWrapping(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollMode(Gallery.ScrollMode.ScrollPerPixel)
        self.chosen.connect(self._open)

    def fit(self, side: int, captioned: bool) -> None:
        self._lines = int(captioned)
        self.set_side(side)
        scrolls = self.horizontalScrollBarPolicy() == Qt.ScrollBarPolicy.ScrollBarAlwaysOn
        bar = scrolls * self.horizontalScrollBar().sizeHint().height()
        self.setFixedHeight(self.cell_size().height() + bar)

    def show_step(self, playback: Playback | None, step: int) -> None:
        old, self._shown = self._shown, None if playback is None else (playback, step)
        if playback is None:
            self.clear()
        elif old != self._shown:
            self.show_tiles(len(playback.replay.problem.bags), partial(_tile, playback, step))
            if old is None or old[0].replay is not playback.replay:
                self.set_current(None)
                self.horizontalScrollBar().setValue(0)
            self._fetch(playback, min(step + 2, playback.replay.steps))

    def _fetch(self, playback: Playback, step: int) -> None:
        """Ask for the crops that a step will show, so that they are there in time."""
        for point in playback.replay.matches(step)[playback.replay.most_improved[:_FETCHED_AHEAD]]:
            self._session.pixmaps.get(playback.crop(point, self.picture_side))

    def _open(self, position: int) -> None:
        if self._shown is not None:
            playback, step = self._shown
            point = playback.replay.matches(step)[playback.replay.most_improved[position]]
            self._session.selection.select_row(playback.row(point))


def _tile(playback: Playback, step: int, position: int, side: int) -> Tile:
    replay = playback.replay
    bag = int(replay.most_improved[position])
    point, before = replay.matches(step)[bag], replay.matches(step - 1)[bag]
    changed = bool(point != before)
    name = str(bag + 1) if playback.numbered else playback.bag_name(bag)
    return Tile(
        playback.crop(point, side),
        f"{name}: new" if changed else name,
        frame=QColor(CHANGED) if changed else None,
        hint=f"The {'new ' * changed}match in {playback.bag_name(bag)}",
        stand_in=playback.crop(before, side),
        figure="new" if changed and playback.study.kind.has_pictures else "",
    )
