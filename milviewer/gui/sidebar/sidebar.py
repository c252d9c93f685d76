"""Puts the left panel together."""

import re
from collections.abc import Callable, Sequence
from html import escape

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QLayout, QPushButton, QScrollArea, QWidget

from milviewer.core.phrases import count_of, listed, percent
from milviewer.gui.sidebar.class_list import ClassList
from milviewer.gui.sidebar.left_out import LeftOut
from milviewer.gui.sidebar.settings_form import SettingsForm
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import button, column, described, icon, panel
from milviewer.gui.widgets.dialogs import show_reading
from milviewer.gui.widgets.text import GAIN_ROLES, ElidedLabel, label, set_role
from milviewer.workflow.inputs.checking import account_of, normal_notes
from milviewer.workflow.pipeline.kinds import names_without_cluster
from milviewer.workflow.pipeline.stages import Clustered, Prepared

_SKIPPED_SHOWN = 500
_NOTES_SHOWN = 4


class Sidebar(QWidget):
    def __init__(
        self, session: Session, command_button: Callable[[str, str, str], QPushButton]
    ) -> None:
        super().__init__()
        self._session = session
        self._name, self._size = ElidedLabel(role="title"), ElidedLabel(role="muted")
        self.classes, self._left_out = ClassList(session), LeftOut(session)
        hint = (
            "Label and judge a group as a whole, such as a plant with several photos. "
            "Only some of its pictures need show its class."
        )
        self.by_case = described(QCheckBox("One answer per group"), "One answer per group", hint)
        self.by_case.clicked.connect(self._choose_bag)
        self.account = button("About the data", self._show_account, role="link")
        self.notes = label(role="muted", wrap=True)
        self._news = label(wrap=True)
        self._news_box = panel(column(self._news, margin=8), "notice")
        self._toggle = command_button("settings", "Settings", "link")
        self.form = SettingsForm(session)
        self.form.hide()
        self.score, self.change = label(role="figure"), label(wrap=True)
        self._score_words = label(role="muted", wrap=True)
        self._score_card = panel(
            column(self.score, self._score_words, self.change, margin=10, spacing=0), "card"
        )
        self.train = command_button("train", "Train", "primary")
        self._figure = command_button("figure", "Export a figure…", "")

        parts = (
            self.classes,
            self.by_case,
            self.notes,
            self.account,
            self._news_box,
            self._left_out,
            self._toggle,
            self.form,
        )
        inner = column(column(self._name, self._size, spacing=0), *parts, None, margin=12)
        # Otherwise the settings are squeezed into the old height for one frame.
        inner.setSizeConstraint(QLayout.SizeConstraint.SetMinimumSize)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(panel(inner))
        self.setLayout(
            column(
                (scroll, 1),
                column(self._score_card, self._figure, self.train, margin=12),
                spacing=0,
            )
        )
        self.setMinimumWidth(200)
        document, training, theme = session.document, session.training, session.theme
        for signal in (training.study_changed, training.labels_changed, document.model_loaded):
            signal.connect(self._show_dataset)
        for signal in (training.results_changed, training.status_changed, document.draft_changed):
            signal.connect(self._show_score)
        for signal in (training.study_changed, document.draft_changed):
            signal.connect(self._offer_cases)
        theme.changed.connect(self._show_toggle)
        self._offer_cases()
        self._show_toggle()

    def toggle_settings(self) -> None:
        self.form.setVisible(self.form.isHidden())
        self._show_toggle()

    def _show_toggle(self) -> None:
        arrow = "chevron-right" if self.form.isHidden() else "chevron-down"
        self._toggle.setIcon(icon(arrow, self._session.theme.colours.accent))

    def _offer_cases(self) -> None:
        study, chosen = self._session.training.study, self._session.document.draft.layout.by_case
        grouped = study is not None and study.kind.has_pictures and study.dataset.groups is not None
        self.by_case.setVisible(grouped or (chosen and study is not None))
        self.by_case.setChecked(chosen)

    def _choose_bag(self, by_case: bool) -> None:
        document = self._session.document
        document.set_draft(document.draft.changed({"bag": "group" if by_case else "picture"}))

    def _show_dataset(self) -> None:
        session, study = self._session, self._session.training.study
        for widget in (self.account, self._toggle, self.train):
            widget.setVisible(study is not None)
        news = list(study.news) if study else []
        if (
            isinstance(study, Clustered)
            and not study.is_provisional
            and (lost := names_without_cluster(study.edits, study.clusters.names))
        ):
            news.append(f"{listed(lost)}: no cluster now. None is still mostly the same thing.")
        self._news.setText("\n".join(news))
        self._news_box.setVisible(bool(self._news.text()))
        self.notes.setText(
            _reading_notes((*study.dataset.notes, *normal_notes(study)) if study else ())
        )
        self.notes.setVisible(bool(self.notes.text()))
        if study is None:
            self.form.hide()
            self._show_toggle()
            self._name.setText(session.model.title if session.model else "")
            self._size.setText("A saved model")
            return
        self._name.setText(study.dataset.source.name)
        excluded = (
            int(session.training.labelling.excluded.sum()) if session.training.labelling else 0
        )
        size = count_of(len(study.dataset), session.kind.bag)
        if study.dataset.cases is not None:
            size += f" in {count_of(len(np.unique(study.dataset.case_numbers)), study.unit)}"
        self._size.setText(f"{size} · {excluded:,} excluded" if excluded else size)
        skipped = len(study.dataset.skipped)
        self.account.setText(
            f"{count_of(skipped, 'file')} skipped" if skipped else "About the data"
        )

    def _show_score(self) -> None:
        session, tested = self._session, self._session.training.completed
        self._score_card.setVisible(tested is not None)
        self._figure.setVisible(tested is not None and session.kind.has_pictures)
        if tested is None:
            return
        now, before = tested.evaluation, session.training.history.latest
        self.score.setText(percent(now.accuracy, 1))
        words = f"right on unseen {tested.unit}s"
        if now.normal is not None and now.caught is None:
            words = f"of unseen {now.classes[now.normal]} {tested.unit}s passed"
        elif not now.beats_guessing:
            words += ": no better than guessing"
        self._score_words.setText(words)
        outdated = session.training.is_outdated(tested)
        if before is not None and not before.is_same_test:  # Its score is no yardstick.
            before = None
        self.change.setVisible(outdated or before is not None)
        if outdated:
            set_role(self.change, "muted")
            self.change.setText(
                "Updating…" if session.training.running else "Out of date: press Train"
            )
        elif before is not None:
            direction, was, words = before.beside_score()
            self.change.setText(f"{was}, {words}")
            set_role(self.change, GAIN_ROLES.get(direction, "muted"))

    def _show_account(self) -> None:
        study = self._session.training.study
        if study is None:
            return
        account = account_of(study)
        notes = (*account.notes, *(study.grouping.notes if isinstance(study, Prepared) else ()))
        classes = count_of(len(account.classes), "class")
        size = f"{count_of(account.images, self._session.kind.bag)} in {classes}"
        html = f"<h3>{size}</h3><p>{escape(str(study.dataset.source))}</p>"
        if study.source.test is not None:
            tested = count_of(account.splits.get("test", 0), self._session.kind.bag)
            notes = (f"Of these, {tested} in {study.source.test} are for testing.", *notes)
        html += "".join(f"<p>{escape(note)}</p>" for note in notes)
        rows = "".join(
            f"<tr><td>{escape(one.path)}</td><td>{escape(one.reason)}</td></tr>"
            for one in account.skipped[:_SKIPPED_SHOWN]
        )
        html += (
            f"<h3>{count_of(len(account.skipped), 'file')} skipped</h3>"
            if rows
            else "<p>No file was skipped.</p>"
        )
        html += f"<table cellpadding=3>{rows}</table>"
        if len(account.skipped) > _SKIPPED_SHOWN:
            html += "<p>The command <code>milviewer check --json</code> lists the rest.</p>"
        show_reading(self, "About the data", html)


def _reading_notes(notes: Sequence[str]) -> str:
    """How the data was read, without command-line options or counts that the class list has."""
    shown = [
        re.sub(r"\(--[^)]*\)", "in Settings", note)
        for note in notes
        if not re.search(r": [\d,]+\.$", note)
    ]
    more = ["There is more under “About the data”."] if shown[_NOTES_SHOWN:] else []
    return "\n\n".join([*shown[:_NOTES_SHOWN], *more])
