"""A table of labels and separate test data, chosen in the window."""

import shutil

import pytest
from PIL import Image
from PySide6.QtWidgets import QCheckBox, QTextBrowser

from tests.gui.person import answering, choose, click, control, drop, go_to, settle, texts
from tests.gui.seeing import (
    classes_in_sight,
    faded_in,
)


@pytest.fixture
def opened(window, own_demo):
    window.files.open_path(own_demo, settings={"features": "classic"})
    settle(window)
    choose(window, "exclude")
    settle(window)
    return window


@pytest.fixture
def test_folder(demo, tmp_path):
    for folder in demo.glob("* and *"):
        (tmp_path / "later" / folder.name).mkdir(parents=True)
        for path in sorted(folder.iterdir())[-3:]:
            shutil.copy(path, tmp_path / "later" / folder.name)
    return tmp_path / "later"


def use(window, key, *answers):
    with answering(*answers) as said:
        choose(window, key)
    settle(window)
    return said


def use_table(window, folder, marked=None):
    names = window.session.training.study.dataset.names
    rows = [f"{name},{('sick', 'well')[n % 2]},{n == marked}" for n, name in enumerate(names)]
    (folder / "labels.csv").write_text("\n".join(["path,label,excluded", *rows]))
    use(window, "label_table", folder / "labels.csv")


def test_a_guess_is_shown_and_a_setting_overrules_it_at_once(window, own_demo):
    (own_demo / "unlabelled").rename(own_demo / "no_label")
    window.files.open_path(own_demo, settings={"features": "classic", "folds": 2, "clusters": 6})
    settle(window)
    guess = "unlabelled: to make a class of them, turn off “Folder conventions” in Settings."
    assert guess in window.sidebar.notes.text()
    choose(window, "settings")
    control(window, "Folder conventions", QCheckBox).click()
    settle(window)
    assert not window.sidebar.notes.isVisible()
    assert "no_label" in classes_in_sight(window)
    assert "no_label" in go_to(window, "Results").confusion.matrix.rows.names


def test_a_setting_under_which_the_data_cannot_be_read_is_taken_back(window, tmp_path):
    for number in (1, 2):
        Image.new("RGB", (9, 9), 90 * number).save(tmp_path / f"{number}.png")
    (tmp_path / "a.csv").write_text("1.jpg,a\n2.jpg,a\n")
    window.files.open_path(tmp_path, [tmp_path / "a.csv"], {"features": "classic"})
    settle(window)
    choose(window, "settings")
    with answering("Close") as said:
        (box := control(window, "Table conventions", QCheckBox)).click()
        settle(window)
    assert "No row" in said[0]
    assert box.isChecked()


def test_a_table_excludes_what_it_marks_and_can_be_put_away(opened, tmp_path):
    classes = classes_in_sight(opened)
    for marked in (5, 6):
        use_table(opened, tmp_path, marked)
        assert faded_in(opened.images.grid) == [0, marked]
    use(opened, "no_label_table")
    assert classes_in_sight(opened) == classes
    assert "Out of date" not in texts(opened.sidebar)
    assert faded_in(opened.images.grid) == [0]


def test_a_table_comes_back_after_a_crash(opened, new_window, tmp_path):
    use_table(opened, tmp_path)
    opened.files._recovery._lock.unlock()  # All that a dead process lets go of.
    with answering("Restore"):
        again = new_window()
    settle(again)
    assert go_to(again, "Results").confusion.matrix.rows.names == ("sick", "well")
    assert again.session.document.edits == opened.session.document.edits


def test_test_data_is_kept_apart_until_it_is_put_away(opened, own_demo, test_folder):
    session, fields = opened.session, opened.sidebar.form.fields
    assert "choose other data" in use(opened, "test_data", own_demo, "Close")[-1]
    use(opened, "test_data", test_folder)
    assert len(session.training.completed.evaluation.trials.images) == 12
    assert "was" not in texts(opened.sidebar)
    choose(opened, "settings")
    assert [fields[key].isEnabled() for key in ("folds", "holdout")] == [False, False]
    use(opened, "no_test_data")
    assert len(session.training.completed.evaluation.trials.images) == 47
    assert fields["folds"].isEnabled()


def test_the_account_of_the_data_names_the_test_folder(opened, test_folder):
    use(opened, "test_data", test_folder)
    click(opened.sidebar.account)
    assert f"12 images in {test_folder}" in opened.findChild(QTextBrowser).toPlainText()


def test_a_project_opens_without_test_data_that_has_gone(opened, test_folder, tmp_path):
    use(opened, "test_data", test_folder)
    use(opened, "save", project := tmp_path / "work.milproject")
    edits = opened.session.document.edits
    choose(opened, "close")
    shutil.rmtree(test_folder)
    with answering("Open without it"):
        drop(opened, project)
    settle(opened)
    assert (opened.session.document.edits, opened.session.training.completed.source.test) == (
        edits,
        None,
    )
