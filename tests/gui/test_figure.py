from xml.etree import ElementTree

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.gui.person import (
    answering,
    choose,
    click,
    click_row,
    control,
    drop,
    go_to,
    settle,
    texts,
)


def opened(window):
    choose(window, "figure")
    dialog = QApplication.activeModalWidget()
    settle(window)
    return dialog


def saved(window, dialog, path):
    with answering(path):
        click(control(dialog, "Save…"))
    settle(window)
    return path


def words_in(path):
    return [one.text for one in ElementTree.parse(path).iterfind(".//{*}text")]


def test_a_figure_shows_the_pictures_that_are_selected(image_window, tmp_path, coarse_figures):
    window, dataset = image_window, image_window.session.training.study.dataset
    window.choose_theme("dark")
    click_row(window.images.grid, 1)
    click_row(window.images.grid, len(dataset) - 1, modifier=Qt.ControlModifier)
    dialog = opened(window)
    assert control(dialog, "Pictures").currentText() == "2 selected pictures"
    whole = control(dialog, "Preview of the figure").pixmap().height()
    click(box := control(dialog, "Top patterns"), box.rect().topLeft() + box.rect().center() / 8)
    settle(window)
    assert 0 < control(dialog, "Preview of the figure").pixmap().height() < whole / 2
    assert "mm, at 300 dots an inch" in texts(dialog)
    words = words_in(saved(window, dialog, tmp_path / "two.svg"))
    assert {dataset.path(1).name, dataset.path(-1).name} < set(words)
    assert "by the final model, not trained on it" in words
    assert "What marks each class" not in words

    go_to(window, "Classify")
    drop(window, dataset.path(20))
    settle(window)
    dialog = opened(window)
    assert control(dialog, "Pictures").currentText() == "1 selected picture"
    click(box := control(dialog, "Top patterns"), box.rect().topLeft() + box.rect().center() / 8)
    QTest.keyClick(control(dialog, "Pictures"), Qt.Key_Down)
    assert not control(dialog, "Save…").isEnabled()
    QTest.keyClick(control(dialog, "Pictures"), Qt.Key_Up)
    with Image.open(saved(window, dialog, tmp_path / "new.png")) as picture:
        assert (picture.width, round(picture.info["dpi"][0])) == (2125, 300)
        pixels = np.asarray(picture)
    assert (pixels[:, -300:][:500] == 255).all()
    assert pixels[150:600, 100:600, :3].std() > 10
    click(box := control(dialog := opened(window), "Top patterns"), box.rect().center() / 8)
    said = " ".join(words_in(saved(window, dialog, tmp_path / "learned.svg")))
    assert "by the trained model, which learned from this image" in said
