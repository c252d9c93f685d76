"""The crop of each bag's match, changing in step with the replay."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from milviewer.gui.pages.prototypes.playback import CHANGED, Playback
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.gallery import Gallery, Tile

_SMALL, _LARGE = 52, 84
_FETCHED_AHEAD = 16


class MatchStrip(Gallery):
    """The bags whose match changes come first, so that the changes are in sight."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Matches", _SMALL, classes=False)
        self._shown: tuple[Playback, int] | None = None
        self.setWrapping(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.setHorizontalScrollMode(Gallery.ScrollMode.ScrollPerPixel)
        self.set_large(False)
        self.chosen.connect(self._open)

    def set_large(self, large: bool) -> None:
        self.set_side(_LARGE if large else _SMALL)
        bar = self.horizontalScrollBar().sizeHint().height()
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
        for point in playback.replay.matches(step)[playback.replay.liveliest_bags[:_FETCHED_AHEAD]]:
            self._session.pixmaps.get(playback.crop(point, self.picture_side))

    def _open(self, position: int) -> None:
        if self._shown is not None:
            playback, step = self._shown
            point = playback.replay.matches(step)[playback.replay.liveliest_bags[position]]
            self._session.selection.select_row(playback.row(point))


def _tile(playback: Playback, step: int, position: int, side: int) -> Tile:
    replay = playback.replay
    bag = int(replay.liveliest_bags[position])
    point, before = replay.matches(step)[bag], replay.matches(step - 1)[bag]
    changed = bool(point != before)
    return Tile(
        playback.crop(point, side),
        playback.match_title(bag, changed),
        faded=step == 0,
        frame=QColor(CHANGED) if changed else None,
        hint=f"The {'new ' * changed}match in {playback.bag_name(bag)}",
        stand_in=playback.crop(before, side),
    )
