"""What a newcomer finds out, and puts right, with clicks and drops alone."""

import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from milviewer.core.files import cache_folder
from milviewer.core.phrases import percent
from milviewer.gui.state.selection import Overlay
from tests.gui.choosing import pick, take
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
from tests.gui.seeing import (
    classes_in_sight,
)


def press(window, name):
    click(control(window, name))
    settle(window)


def find_what_marks(window, name):
    page = go_to(window, "Patterns")
    tabs = page.classes.tabs
    click(tabs, tabs.tabRect([tabs.tabText(n) for n in range(tabs.count())].index(name)).center())
    settle(window)
    inside, outside = (int(page.table.cell(0, column).text.split()[0]) for column in (1, 2))
    assert inside > 3 * outside
    assert all(strip.pictures for strip in page.table.cell(0, 0).strips)
    best = page.matches.best.tile(0)
    assert (best.label, best.figure, best.title) == (name, "#1", "found")
    assert window.inspector.name.text() in best.hint
    assert window.inspector.picture.overlays.currentText() == Overlay.MATCHES.value


def find_how_it_was_found(window, name):
    press(window, "How it was found")
    page = window.prototypes
    assert page.isVisible()
    assert page.player.title.text().startswith(f"{name}: ")
    press(window, "Rewind")
    QTest.keyClick(control(page, "Position in the replay"), Qt.Key_End)
    assert "Finished, at the model's own prototype" in texts(page)


def find_the_misjudged_and_why(window):
    page, inspector = go_to(window, "Results"), window.inspector
    gallery, confusion = (
        page.confusion.trials.gallery,
        window.session.training.completed.evaluation.confusion,
    )
    mistakes = len(gallery)
    assert mistakes == confusion.sum() - confusion.trace() > 0
    click_row(gallery, 0)
    settle(window)
    worst = gallery.tile(0)
    called = worst.detail.removeprefix("→ ")
    assert f"{called} {worst.figure}\nBut it is labelled {worst.title}" in texts(inspector)
    assert inspector.picture.legend.keys[0].text == f"for {called}"
    card = inspector.story.cards.shown[0]
    assert card.visibleRegion().boundingRect() == card.rect(), "it needs a scroll"
    grid = go_to(window, "Images").grid
    pick(window, "Show", "Misjudged")
    assert len(grid) == mistakes


def test_a_newcomer_finds_their_way_round_the_demo(window, demo):
    shutil.copytree(demo, cache_folder() / "demo", dirs_exist_ok=True)  # Drawing it is slow.
    press(window, "Try the demo")
    find_what_marks(window, "horse and cat")
    find_how_it_was_found(window, "horse and cat")
    find_the_misjudged_and_why(window)


def see_why(window, name):
    """A picture's answer, its strongest place in full view, and training crops of that class."""
    grid, inspector = go_to(window, "Images").grid, window.inspector
    tiles = map(grid.tile, range(len(grid)))
    click_row(grid, next(n for n, one in enumerate(tiles) if one.label == name and not one.warning))
    settle(window)
    assert inspector.story.answer.text().startswith(name)
    assert inspector.picture.legend.keys[0].text == f"for {name}"
    card = inspector.story.cards.shown[0]
    assert card.visibleRegion().boundingRect() == card.rect(), "it needs a scroll"
    assert f"% of the decision\nThis place\nlooks like {name}" in texts(card)
    assert all(example.crop.hint.startswith(f"{name}/") for example in card.examples)
    assert "cluster" not in texts(inspector)


def rule_out(window, likeness):
    """Ignore the family whose crops have most ``likeness``. Gives its cells before and after."""
    table, score = go_to(window, "Clusters").families.table, window.sidebar.score.text()
    strips = [table.cell(row, 1).strips[0] for row in range(len(table.items))]
    row = int(np.argmax([sum(likeness(p.draw()) for p in one.pictures[:2]) for one in strips]))
    columns = range(2, table.model().columnCount())
    before, family = [table.cell(row, n) for n in columns], table.cell(row, 0).text
    click_row(table, row)
    settle(window)
    assert [key.text for key in window.inspector.picture.legend.keys] == [family]
    press(window, "Ignore")
    after = [table.cell(row, n) for n in columns]
    assert (table.cell(row, 0).text, table.cell(row, 0).detail) == (family, "ignored")
    assert all(cell.bar[0][0] < 0.005 for cell in after)
    assert control(window.sidebar, "1 thing left out…")
    assert f"was {score}" in texts(window.sidebar)
    return before, after


def leave_with_a_figure(window, path):
    click(control(window.sidebar, "Export a figure…"))
    dialog = QApplication.activeModalWidget()
    with answering(path):
        click(control(dialog, "Save…"))
    settle(window)
    figure = ElementTree.parse(path)
    words = [one.text for one in figure.iterfind(".//{*}text")]
    assert {"What marks each class", "Why each picture got its class"} < set(words)
    for name in window.session.model.classes:
        assert name in words
        assert any(word.startswith(f"{name}, ") for word in words), "it has no example"
    assert len(figure.findall(".//{*}image")) > 10


def magenta(pixels):
    red, green, blue = pixels.astype(int).T
    return (np.minimum(red, blue) - green > 100).mean()


def soil(pixels):
    return (pixels[..., 0] > pixels[..., 1]).mean()


@pytest.mark.usefixtures("backbone", "coarse_figures")
def test_a_newcomer_explains_bean_rust_rules_out_soil_and_makes_a_figure(
    window, real_data, tmp_path
):
    for folder in filter(lambda entry: entry.is_dir(), (real_data / "beans").iterdir()):
        (own := tmp_path / "beans" / folder.name).mkdir(parents=True)
        for photo in sorted(folder.iterdir())[:40]:
            shutil.copy(photo, own)
    window.files.open_path(tmp_path / "beans", settings={"folds": 2})
    settle(window)
    see_why(window, "bean_rust")
    rule_out(window, soil)
    leave_with_a_figure(window, tmp_path / "figure.svg")


@pytest.fixture
def flawed(own_demo):
    """One class stands on a magenta ground, and three cats and coffees are filed under it."""
    for path in (own_demo / "horse and cat").iterdir():
        picture = Image.open(path).convert("RGB")
        picture.paste((255, 0, 255), (0, 0, 110, 110))
        picture.save(path)
    for number, path in enumerate(sorted((own_demo / "cat and coffee").iterdir())[:3]):
        path.rename(own_demo / "horse and cat" / f"stray{number}{path.suffix}")
    return own_demo


@pytest.mark.usefixtures("coarse_figures")
def test_a_shortcut_is_seen_and_ruled_out_and_the_work_published_and_kept(
    window, new_window, flawed, tmp_path
):
    session, files = window.session, sorted(flawed.rglob("*"))
    window.files.open_path(flawed, settings={"features": "classic", "folds": 2})
    settle(window)
    see_why(window, "horse and cat")
    before, after = rule_out(window, magenta)
    marked = session.model.classes.index("horse and cat")
    assert np.argmax([cell.bar[0][0] for cell in before]) == marked
    assert after[marked].text == f"was {before[marked].text}"
    assert len(session.document.undo_steps) == 1
    leave_with_a_figure(window, tmp_path / "figure.svg")

    images, before = go_to(window, "Images"), window.sidebar.score.text()
    QTest.keyClicks(control(window, "Find by name"), "stray")
    settle(window)
    click_row(images.grid, 0)
    click_row(images.grid, 2, modifier=Qt.ShiftModifier)
    take(images.bar.relabel.menu(), "cat and coffee")
    settle(window)
    after = window.sidebar.score.text()
    assert after == percent(session.training.completed.evaluation.accuracy, 1)
    assert f"was {before}" in texts(window.sidebar)
    for key, score, count in (("undo", before, "9"), ("redo", after, "12")):
        choose(window, key)
        settle(window)
        assert window.sidebar.score.text() == score
        assert classes_in_sight(window)["cat and coffee"] == count

    with answering("Save", tmp_path / "work.milproject"):
        window.close()
    settle(window)
    again = new_window()
    drop(again, tmp_path / "work.milproject")
    settle(again)
    assert again.sidebar.score.text() == after
    assert control(again.sidebar, "1 thing left out…")
    assert classes_in_sight(again)["cat and coffee"] == "12"
    with answering(tmp_path / "report.html"):
        choose(again, "report")
    settle(again)
    assert after in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert sorted(flawed.rglob("*")) == files
