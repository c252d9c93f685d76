"""A control for each setting, made from the settings' own descriptions."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QLineEdit, QWidget

from milviewer.core.options import AUTO, NONE, Option
from milviewer.gui.background.jobs import Latest
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import IconButton, chooser, column, described, row
from milviewer.gui.widgets.text import ElidedLabel, label
from milviewer.workflow.export.summaries import detail_cost
from milviewer.workflow.pipeline.stages import Prepared
from milviewer.workflow.settings import SECTIONS

_UNSET = {AUTO: "Automatic", "off": "Off"}
_TITLES = {
    "reading": "Pixels",
    "regions": "Regions",
    "learning": "Learning",
    "normal": "Pass or reject",
    "evaluation": "Testing",
    "layout": "Reading the data",
}
_ONLY_FOR = {"segmentation": "classic", "backbone": "dinov2", "extraction": "dinov2"}


class _Field(QWidget):
    """One setting: its name in plain words, its control, and a way back to the default."""

    def __init__(self, option: Option, choose: Callable[[object], None]) -> None:
        super().__init__()
        self._option, self._choose = option, choose
        self._entries: dict[str, str] = {}
        self.control = described(self._make_control(), option.label, option.help)
        self.control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.control.installEventFilter(self)
        self.reset = IconButton(
            "restore", f"Reset: {option.label}", partial(choose, option.default)
        )
        line = row((self.control, 1), self.reset, spacing=2)
        name = () if option.kind is bool else (ElidedLabel(option.label, "muted"),)
        self.setLayout(column(*name, line, spacing=1))

    def show_value(self, value: Any) -> None:
        control = self.control
        with QSignalBlocker(control):
            if isinstance(control, QCheckBox):
                control.setChecked(value)
            elif isinstance(control, QComboBox):
                control.setCurrentIndex(control.findData(value))
            elif isinstance(control, QLineEdit):
                if not control.isModified():
                    control.setText(value)
            elif (number := control.minimum() if value is None else value) != control.value():
                control.setValue(number)
        self.reset.setEnabled(value != self._option.default)

    def offer(self, entries: dict[str, str]) -> None:
        """Fill a chooser with these values, each with its words."""
        if isinstance(box := self.control, QComboBox) and entries != self._entries:
            self._entries = entries
            with QSignalBlocker(box):
                box.clear()
                for value, words in entries.items():
                    box.addItem(words, value)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Scrolling past a control must not change it."""
        if event.type() == QEvent.Type.Wheel and not self.control.hasFocus():
            event.ignore()
            return True
        return False

    def _make_control(self) -> QCheckBox | QComboBox | QDoubleSpinBox | QLineEdit:
        option = self._option
        if option.choices or option.names_class:
            box = chooser(option.label)
            for value, words in option.choices:
                box.addItem(words, value)
            box.currentIndexChanged.connect(self._changed)
            return box
        if option.kind is str:
            line = QLineEdit(placeholderText=option.default)
            line.editingFinished.connect(self._changed)
            return line
        if option.bounds is None:
            check = QCheckBox(option.label)
            check.setMinimumWidth(1)
            check.toggled.connect(self._changed)
            return check
        step = 1 if option.kind is int else 0.01
        decimals = 0 if option.kind is int else max(2, len(str(option.bounds[1]).split(".")[-1]))
        spin = QDoubleSpinBox(decimals=decimals, singleStep=step)
        spin.setKeyboardTracking(False)
        spin.setMinimumWidth(1)
        spin.setRange(option.bounds[0] - step * (option.default is None), option.bounds[1])
        spin.setSpecialValueText(_UNSET[option.unset] if option.default is None else "")
        spin.valueChanged.connect(self._changed)
        return spin

    def _changed(self) -> None:
        control = self.control
        if isinstance(control, QCheckBox):
            self._choose(control.isChecked())
        elif isinstance(control, QComboBox):
            self._choose(control.currentData())
        elif isinstance(control, QLineEdit):
            control.setModified(False)
            self._choose(control.text().strip(", ") or self._option.default)
        else:
            automatic = self._option.default is None and control.value() == control.minimum()
            self._choose(None if automatic else control.value())


class SettingsForm(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.fields: dict[str, _Field] = {}
        self.cost = label(role="muted", wrap=True)
        self._costing: Latest[str] = Latest(session.jobs, self.cost.setText, lambda _: None)
        self._sections: dict[str, QWidget] = {}
        layout = column(spacing=6)
        for section, options in SECTIONS.items():
            self._sections[section] = label(_TITLES[section], "heading")
            layout.addSpacing(4)
            layout.addWidget(self._sections[section])
            for key, option in options.items():
                self.fields[key] = _Field(option, partial(self._choose, key))
                layout.addWidget(self.fields[key])
                if key == "backbone":
                    layout.addWidget(self.cost)
        self.setLayout(layout)
        session.document.draft_changed.connect(self._refresh)
        session.training.study_changed.connect(self._refresh)
        session.training.labels_changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        session, draft = self._session, self._session.document.draft
        self.fields["normal"].offer(self._normal_classes(draft.normal.normal))
        for key, value in draft.flat().items():
            self.fields[key].show_value(value)
        pictures = session.kind.has_pictures
        for widget in (self._sections["reading"], self._sections["regions"], self.cost):
            widget.setVisible(pictures)
        for key in SECTIONS["reading"] | SECTIONS["regions"]:
            applies = _ONLY_FOR.get(key, draft.regions.features) == draft.regions.features
            self.fields[key].setVisible(pictures and applies)
        for key in ("bag", "find_masks", "find_labels", "folder_conventions", "channel_files"):
            self.fields[key].setVisible(pictures)
        # Either would pool separate test data with the rest. One that is set can still be reset.
        asked, apart = (
            draft.evaluation,
            bool(session.training.study and session.training.study.source.test),
        )
        self.fields["folds"].setEnabled(not asked.holdout and (not apart or bool(asked.folds)))
        self.fields["holdout"].setEnabled(not apart or bool(asked.holdout))
        self._show_cost()

    def _normal_classes(self, chosen: str) -> dict[str, str]:
        labelling, study = self._session.training.labelling, self._session.training.study
        automatic = _UNSET[AUTO]
        if study is not None and study.settings.normal.normal == AUTO and study.normal is not None:
            automatic += f": {study.labelling.classes[study.normal]}"
        names = [*(labelling.classes if labelling else ()), chosen]
        return {AUTO: automatic, NONE: "None"} | {n: n for n in names if n not in (AUTO, NONE)}

    def _choose(self, key: str, value: object) -> None:
        self._session.document.set_draft(self._session.document.draft.changed({key: value}))

    def _show_cost(self) -> None:
        session, study = self._session, self._session.training.study
        if study is not None and study.kind.has_pictures:
            regions, workers = session.document.draft.regions, session.workers
            key = (study.source, regions, isinstance(study, Prepared))
            self._costing.request(lambda _: detail_cost(study, regions, workers), key)
