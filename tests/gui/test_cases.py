import csv

from PySide6.QtCore import QPoint

from milviewer.gui.state import corrections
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
from tests.gui.seeing import classes_in_sight
from tests.plants import CASES, write_plant, write_plants


def hints(gallery):
    return [gallery.tile(position).hint for position in range(len(gallery))]


def test_from_folders_of_plants_to_an_answer_for_each_new_one(window, tmp_path):
    plants, new = write_plants(tmp_path / "plants", each=4), tmp_path / "new"
    window.files.open_path(plants, settings=CASES | {"bag": "picture", "folds": 4})
    settle(window)
    box = control(window, "One answer per group")
    click(box, QPoint(8, box.height() // 2))
    settle(window)
    assert "30 images in 12 cases" in texts(window)
    assert set(classes_in_sight(window).values()) == {"4"}
    results = go_to(window, "Results")
    assert "of cases that it had not seen" in texts(results)
    matrix = results.confusion.matrix
    click(matrix, matrix.cell_box(2, 2).center().toPoint())
    settle(window)
    assert "rust, rightly · 4 cases" in texts(results)
    gallery, strip = results.confusion.trials.gallery, control(window, "Pictures of the case")
    click_row(gallery, [hint.split()[0] for hint in hints(gallery)].index("plant9"))
    settle(window)
    assert "plant9 › shows.png" in texts(window)
    assert (len(strip), hints(strip)[0].split()[0]) == (4, "shows.png")
    card = window.inspector.story.cards.shown[0]
    assert card.visibleRegion().boundingRect() == card.rect()
    assert "plant9" not in card.examples[0].crop.hint
    click_row(strip, 1)
    settle(window)
    assert f"plant9 › {hints(strip)[1].split()[0]}" in texts(window)
    click(control(window, "Open this case in Images"))
    settle(window)
    assert "4 of 30 images" in texts(window.pages["Images"])

    corrections.relabel(window.session, [window.session.selection.current.image], "mildew")
    settle(window)
    assert ["Labelled mildew" in hint for hint in hints(window.pages["Images"].grid)] == [True] * 4
    choose(window, "undo")
    settle(window)

    write_plant(new / "left", "mildew", 70)
    write_plant(new / "right", "rust", 71)
    page = go_to(window, "Classify")
    drop(window, new)
    settle(window)
    assert "2 cases classified" in texts(page)
    assert "left › shows.png" in texts(window)
    click_row(strip, 2)
    settle(window)
    assert f"left › {hints(strip)[2].split()[0]}" in texts(window)
    with answering(table := tmp_path / "answers.csv"):
        page.export_answers()
    settle(window)
    rows = csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines())
    assert [(row["label"], row["shown_by"]) for row in rows] == [
        ("mildew", str(new / "left" / "shows.png")),
        ("rust", str(new / "right" / "shows.png")),
    ]
