import shutil

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.gui.person import click, control, go_to, settle, texts
from tests.gui.test_results import view
from tests.leaves import write_leaves


def test_good_parts_alone_fill_every_page(window, tmp_path):
    shutil.copytree(write_leaves(tmp_path / "leaves", 10) / "healthy", tmp_path / "good")
    window.files.open_path(tmp_path / "good", settings={"features": "classic"})
    settle(window)
    for title in ("Images", "Clusters", "Patterns", "Prototypes", "Classify"):
        assert go_to(window, title).body.isVisible(), title
    assert "patterns only describe it" in texts(go_to(window, "Patterns"))
    assert "“good” is the only class" in texts(window.sidebar)
    assert "of unseen good images passed" in texts(window.sidebar)
    page = view(window, "Trade-off")
    assert "of good images that it had not seen" in texts(page)
    assert "False alarms" in texts(page.headline)
    assert "Only one class was tested" in texts(page)


def test_the_slider_chooses_what_the_model_catches(window, tmp_path):
    random, lines = np.random.default_rng(0), ["bag,label,a,b"]
    for bag in range(60):
        points = random.normal(size=(4, 2))
        points[0] += 1.5 * (bag % 2)
        lines += [f"{bag},{('fine', 'dent')[bag % 2]},{a},{b}" for a, b in points]
    (tmp_path / "parts.csv").write_text("\n".join(lines))
    window.files.open_path(tmp_path / "parts.csv", settings={"folds": 2})
    settle(window)
    page, session = view(window, "Trade-off"), window.session
    assert "choose a normal class" in texts(page)

    click(control(window, "Settings"))
    classes = control(window, "Normal class")
    assert [classes.itemText(n) for n in range(4)] == ["Automatic", "None", "dent", "fine"]
    QTest.keyClick(classes, Qt.Key_End)
    click(control(page, "Train"))
    settle(window)
    before = session.training.completed.evaluation
    QTest.keyClick(control(page, "Share to catch"), Qt.Key_End)
    assert "Catches 100 of 100, and rejects" in texts(page)
    click(control(page, "Use this"))
    settle(window)
    after = session.training.completed.evaluation
    assert session.model.settings.normal.catch == 0.99
    assert before.caught.value < 0.9 < after.caught.value
    assert "Catching 99 % cannot be promised" in texts(page)

    click(control(page, "Reset"))
    settle(window)
    assert session.training.completed.evaluation.caught == before.caught
