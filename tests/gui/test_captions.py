import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QImage, QPainter

from milviewer.gui.state import corrections
from milviewer.gui.widgets.captions import fitted
from milviewer.gui.widgets.painting import paint_badge
from milviewer.gui.widgets.plots.name_axis import slant_for
from tests.gui.person import choose, control, go_to, settle, texts

pytestmark = pytest.mark.usefixtures("qapp")


def width_of(text, font=None):
    return QFontMetricsF(font or QFont()).horizontalAdvance(text)


@pytest.mark.parametrize(
    "lines", [["angular_", "leaf_spot"], ["coffee", "and coins"], ["Tomato___", "Late_blight"]]
)
def test_a_long_name_wraps_between_its_words(lines):
    name = ("" if lines[0].endswith("_") else " ").join(lines)
    assert fitted(name, QFont(), max(map(width_of, lines)) + 1, rows=2) == (lines, QFont())


def test_a_name_that_nearly_fits_shrinks_and_stays_whole():
    assert fitted("cluster 121", QFont(), width_of("cluster 121") - 3)[0] == ["cluster 121"]


@given(st.text("aW_ -1", max_size=60), st.integers(30, 200), st.integers(1, 2))
def test_a_caption_never_overflows_its_room(text, width, rows):
    lines, font = fitted(text, QFont(), width, rows)
    assert 1 <= len(lines) <= rows
    assert all(width_of(line, font) <= width + 1 for line in lines)


def test_tiles_grow_for_a_long_class_name(table_window):
    grid = table_window.pages["Images"].grid
    before = grid.gridSize().height()
    corrections.rename_class(table_window.session, "ash", "narrow-leaved ash, with dieback")
    settle(table_window)
    assert grid.gridSize().height() == before + 2 * grid.fontMetrics().height()


def test_a_list_of_matches_that_is_cut_short_says_so(table_window, monkeypatch):
    monkeypatch.setattr("milviewer.gui.pages.patterns.matches.MOST_TILES", 7)
    page = go_to(table_window, "Patterns")
    assert len(page.matches.best) == 7
    assert "The closest 7 are shown." in texts(page)


def test_the_idle_status_bar_counts_what_was_learned(table_window):
    bar = table_window.statusBar()
    assert "60 bags  ›  300 instances" in texts(bar)
    choose(table_window, "close")
    assert "bags" not in texts(bar)


def test_alike_regions_can_be_searched_for_before_any_click(table_window):
    assert control(go_to(table_window, "Clusters"), "Find instances like this one").isEnabled()


@pytest.mark.parametrize(("name", "slant"), [("cat and coffee", 0), ("chrysanthemums", 45)])
def test_columns_slant_only_if_their_names_cannot_wrap(name, slant):
    font = QFont()
    font.setPixelSize(12)
    assert slant_for([name] * 4, font, 64.5) == slant


def test_a_badge_darkens_its_corner_of_a_white_picture(qapp):
    picture = QImage(100, 60, QImage.Format_RGB32)
    picture.fill(Qt.white)
    with QPainter(picture) as painter:
        paint_badge(painter, "64 %", QRectF(picture.rect()), Qt.AlignBottom | Qt.AlignRight)
    assert picture.pixelColor(95, 50).lightness() < 100
    assert picture.pixelColor(5, 10).lightness() == 255
