"""Renders the viewer's picture in the background, at the resolution that it is shown at."""

from functools import partial

from PySide6.QtCore import QObject, QTimer

from milviewer.core.arrays import Ints
from milviewer.core.errors import UnreadableImage
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.images.loading import Reading
from milviewer.gui.background.jobs import Jobs, Latest
from milviewer.gui.background.renderers import Paint
from milviewer.gui.inspector.picture.source_image import Rendering, SourceImage
from milviewer.gui.inspector.picture.viewer import Namer, Viewer
from milviewer.workflow.inference.previews import OUTLINE_SIDE

_MOST_SIDE = 900
"""For the whole picture. Close-ups give the rest."""
GRACE_MS = 200
"""The last picture stays this long while the next is drawn, so that nothing flashes between."""
_DEBOUNCE_MS = 90
_SHARP_ENOUGH = 1.2


class ImageLoader(QObject):
    def __init__(self, jobs: Jobs, viewer: Viewer) -> None:
        super().__init__(viewer)
        self._jobs, self._viewer = jobs, viewer
        self.original: SourceImage | None = None
        self._file: tuple[ImageFiles, Reading, str | None] | None = None
        self._side = 0
        self._paint: Paint | None = None
        self._name_of: Namer | None = None
        self._asked = self._showing = self._current = False
        self._whole: Latest[Rendering] = Latest(jobs, self._show_whole, self._failed)
        self._close: Latest[Rendering] = Latest(jobs, viewer.show_close_up, self._failed)
        self._grace = QTimer(self, interval=GRACE_MS, singleShot=True)
        self._grace.timeout.connect(self._stop_waiting)
        self._debounce = QTimer(self, interval=_DEBOUNCE_MS, singleShot=True)
        self._debounce.timeout.connect(self._request_close_up)
        viewer.moved.connect(self._debounce.start)

    def open(
        self, files: ImageFiles, reading: Reading, digest: str | None, least_side: int
    ) -> None:
        """Start on a file. `draw` should follow, or after a moment it is shown bare."""
        viewer = self._viewer
        shown = round(max(viewer.width(), viewer.height()) * viewer.devicePixelRatioF())
        side = (
            _MOST_SIDE if viewer.is_large else min(_MOST_SIDE, max(OUTLINE_SIDE, shown, least_side))
        )
        if (files, reading, digest) == self._file and side <= self._side:
            return
        # Larger, or with other channels, it is the same picture, and stays where it was zoomed to.
        showing = self._showing and self._file is not None and self._file[0] == files
        self._stop()
        self._showing, self._file, self._side = showing, (files, reading, digest), side
        self.original = SourceImage(files, reading, side)
        if not showing:
            self._grace.start()

    def close(self, message: str) -> None:
        self._stop()
        self._viewer.show_message(message)

    def draw(self, regions: Ints | None, paint: Paint | None, name_of: Namer | None) -> None:
        if self.original is not None:
            self._paint, self._name_of = paint, name_of
            self._asked, self._current = True, False
            self._close.cancel()
            self._whole.request(partial(self.original.whole, regions, paint))

    def _stop(self) -> None:
        self._whole.cancel()
        self._close.cancel()
        self._grace.stop()
        self.original = self._file = self._paint = self._name_of = None
        self._asked = self._showing = self._current = False

    def _stop_waiting(self) -> None:
        self._viewer.show_message("Loading…")
        if not self._asked:
            self.draw(None, None, None)

    def _show_whole(self, rendering: Rendering) -> None:
        self._grace.stop()
        self._viewer.show_whole(rendering, self._name_of, self._showing)
        self._showing = self._current = True

    def _request_close_up(self) -> None:
        viewer, whole = self._viewer, self._viewer.whole
        if self.original is None or whole is None or not self._current:
            return
        times = viewer.viewport.rect.width() * viewer.devicePixelRatioF() / whole.photo.shape[1]
        if times > _SHARP_ENOUGH:
            box = viewer.viewport.in_sight
            self._close.request(partial(self.original.close_up, whole, box, times, self._paint))

    def _failed(self, error: Exception) -> None:
        self._grace.stop()
        if isinstance(error, UnreadableImage):
            self._viewer.show_message(f"This picture cannot be shown: {error.reason}.")
        else:
            self._jobs.failed.emit(error)
