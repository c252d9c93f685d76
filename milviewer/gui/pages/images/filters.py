"""The controls above the grid: which images, in what order, and how they are drawn."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QComboBox, QWidget

from milviewer.gui.pages.images.browsing import USUAL_ORDERS, Order, Query, Subset
from milviewer.gui.pages.images.picker import Picker
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.class_choosers import offer_classes
from milviewer.gui.widgets.controls import chooser, column, name_finder, row
from milviewer.workflow.inputs.study import Study

_LEAST_WIDTH = 88
_USUAL_OVERLAYS = {Subset.CLUSTER: Overlay.CLUSTERS, Subset.PATTERN: Overlay.MATCHES}
_VIEWS, _ORDERS, _OVERLAYS = list(Subset), list(Order), list(Overlay)


class Filters(QWidget):
    changed = Signal()
    view_chosen = Signal()
    """Comes before the ``changed`` that it causes."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._classes: tuple[str, ...] = ()
        self._overlay_by_hand = Overlay.NONE
        self.views = chooser("Show", "Which ones to show", 12)
        self.views.addItems([view.value for view in Subset])
        self.classes = chooser("Class", "Show one class only", 9)
        self.classes.addItem("All classes")
        self.words = name_finder()
        self.orders = chooser("Sort", "The order to show them in", 10)
        self.orders.addItems([order.value for order in Order])
        self.overlays = chooser("Thumbnail overlay", "What is drawn on each thumbnail", 7)
        self.overlays.addItems([overlay.value for overlay in Overlay])
        self.picker = Picker(session)
        self.picker.hide()
        self._rank(Order.NAME)
        _fit_popup(self.orders)
        self.views.activated.connect(self._choose_view)
        self.overlays.activated.connect(self._choose_overlay)
        for signal in (self.classes.activated, self.words.textChanged, self.orders.activated):
            signal.connect(self.changed)
        shares = {self.views: 6, self.classes: 5, self.words: 5, self.orders: 5, self.overlays: 4}
        for control in shares:
            control.setMinimumWidth(_LEAST_WIDTH)
        self.setLayout(column(row(*shares.items(), spacing=6), self.picker, spacing=6))

    @property
    def chosen_view(self) -> Subset:
        return _VIEWS[self.views.currentIndex()]

    @property
    def overlay(self) -> Overlay:
        return _OVERLAYS[self.overlays.currentIndex()]

    def query(self, study: Study) -> Query:
        """What the controls ask of this study. The picker shows only while it has a say."""
        view, order = self.chosen_view, _ORDERS[self.orders.currentIndex()]
        self._offer_classes()
        self.overlays.setVisible(study.kind.has_pictures)
        by_cluster = view is Subset.CLUSTER
        by_pattern = not by_cluster and (
            view is Subset.PATTERN or order is Order.MATCH or self.overlay is Overlay.MATCHES
        )
        self.picker.follow(study)
        self.picker.setVisible(by_cluster or by_pattern)
        if by_cluster or by_pattern:
            self.picker.offer(study, by_cluster)
        else:
            self.picker.forget()
        return Query(
            view,
            order,
            self.classes.currentData(),
            self.words.text(),
            self.picker.cluster if by_cluster else None,
            self.picker.prototypes if by_pattern else (),
        )

    def show_counts(self, counts: dict[Subset, int]) -> None:
        for index, view in enumerate(Subset):
            counted = view in counts and view is not Subset.ALL
            self.views.setItemText(index, view.value + (f" ({counts[view]:,})" if counted else ""))
        _fit_popup(self.views)

    def reset(self, order: Order) -> None:
        """Back to everything, without `changed`."""
        with QSignalBlocker(self):
            self.views.setCurrentIndex(0)
            self.classes.setCurrentIndex(0)
            self.words.clear()
            self.overlays.setCurrentIndex(_OVERLAYS.index(self._overlay_by_hand))
            self._rank(order)

    def _offer_classes(self) -> None:
        labelling = self._session.training.labelling
        if labelling is not None and labelling.classes != self._classes:
            self._classes = labelling.classes
            offer_classes(self.classes, self._session, labelling.classes, "All classes")
            _fit_popup(self.classes)

    def _rank(self, order: Order) -> None:
        entries = self.orders.model()
        assert isinstance(entries, QStandardItemModel)
        entries.item(_ORDERS.index(Order.GIVEN)).setEnabled(order is Order.GIVEN)
        self.orders.setCurrentIndex(_ORDERS.index(order))

    def _choose_view(self, index: int) -> None:
        view = _VIEWS[index]
        self._rank(USUAL_ORDERS[view])
        overlay = _USUAL_OVERLAYS.get(view, self._overlay_by_hand)
        self.overlays.setCurrentIndex(_OVERLAYS.index(overlay))
        self.view_chosen.emit()
        self.changed.emit()

    def _choose_overlay(self) -> None:
        self._overlay_by_hand = self.overlay
        self.changed.emit()


def _fit_popup(box: QComboBox) -> None:
    box.view().setMinimumWidth(min(420, box.view().sizeHintForColumn(0) + 24))
