from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QLineEdit

from tests.gui.person import click, control, drop, go_to, settle
from tests.gui.seeing import (
    inspected,
)
from tests.workflow.test_channels import write_set


def test_channels_are_shown_switched_left_out_and_classified(window, tmp_path):
    def colours_shown():
        settle(window)
        photo = window.inspector.picture.viewer.whole.photo
        return photo[..., 1].any(), photo[..., 0].any()

    root = write_set(tmp_path / "set", 2, as_files=True)
    window.files.open_path(root, settings={"features": "classic", "folds": 2})
    settle(window)
    window.session.selection.select(image=0)
    assert colours_shown() == (True, True)
    first = control(window.inspector, "w1", QCheckBox)
    click(first, QPoint(6, first.height() // 2))
    assert colours_shown() == (False, True)
    window.session.selection.select(image=7)
    assert colours_shown() == (False, True)

    go_to(window, "Classify")
    drop(window, *sorted((tmp_path / "set" / "stripes").glob("stripes1_*")))
    settle(window)
    assert (inspected(window), window.classify.gallery.tile(0).title) == (
        "stripes1_w1.tif",
        "stripes",
    )

    go_to(window, "Images")
    window.session.selection.select(image=0)
    click(control(window.sidebar, "Settings"))
    field = window.sidebar.form.fields["channels"].findChild(QLineEdit)
    field.selectAll()
    QTest.keyClicks(field, "w1")
    QTest.keyClick(field, Qt.Key_Return)
    click(window.sidebar.train)
    assert colours_shown() == (True, False)
