"""The verdict, the main scores beside those from before the last change, and what to try next."""

from PySide6.QtWidgets import QFrame, QWidget

from milviewer.core.phrases import percent, span
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import button, column, described, panel, row
from milviewer.gui.widgets.text import GAIN_ROLES, ElidedLabel, label, set_role, tip
from milviewer.vision.regions.detail import tile_count
from milviewer.workflow.evaluation.evaluation import BASELINES, Evaluation
from milviewer.workflow.evaluation.metrics import Score
from milviewer.workflow.export.summaries import detail_advice, detail_to_try
from milviewer.workflow.pipeline.stages import Completed

_INTERVAL = "The range is its 95 % interval."


class Headline(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._detail: int | None = None
        self.verdict = label(role="heading", wrap=True)
        self.accuracy = _Figure("Accuracy", f"The share of right answers. {_INTERVAL}")
        self.balanced = _Figure(
            "Balanced accuracy",
            f"The mean share found of each class, so that all count alike. {_INTERVAL}",
        )
        self.baseline = _Figure(
            "Best baseline", "The accuracy of the best simpler method, on the same test."
        )
        self.caught = _Figure("Caught", f"The share of what is not normal that failed. {_INTERVAL}")
        self.alarms = _Figure("False alarms", f"The share of the normal that failed. {_INTERVAL}")
        self._advice = label(wrap=True)
        self._apply = button("Try more detail", self._use_detail, "Set the detail, and learn again")
        self._notice = panel(row((self._advice, 1), self._apply, margin=6), "notice")
        cards = (self.accuracy, self.balanced, self.baseline, self.caught, self.alarms)
        figures = row(*((card, 1) for card in cards))
        self.setLayout(column(self.verdict, figures, self._notice))

    def show_study(self, study: Completed) -> None:
        evaluation, before = study.evaluation, self._session.training.history.latest
        self.verdict.setText(evaluation.verdict)
        set_role(self.verdict, "heading" if evaluation.beats_guessing else "bad")
        for card, name in ((self.accuracy, "accuracy"), (self.balanced, "balanced_accuracy")):
            score = evaluation.scores[name]
            earlier = before.beside_score(name) if before else None
            card.show_score(score, span(score.low, score.high), earlier)
        best = _best_baseline(evaluation)
        self.baseline.show_score(evaluation.baselines[best]["accuracy"], BASELINES[best])
        # With the normal class alone, or a share to catch, the question is pass or reject.
        rejects = study.model.knows_only_normal or bool(study.settings.normal.catch)
        self.balanced.setVisible(not rejects)
        self.baseline.setVisible(not rejects)
        for card, rate in (
            (self.caught, evaluation.caught),
            (self.alarms, evaluation.false_alarms),
        ):
            card.setVisible(rejects and rate is not None)
            if rate is not None:
                card.show_score(rate, span(rate.low, rate.high))
        self._detail, shape = detail_to_try(study), study.extraction.typical_shape
        if self._detail is not None and shape is not None:
            slower = tile_count(shape, self._detail) / tile_count(
                shape, study.settings.regions.detail
            )
            cost = f"Finding regions will take about {max(2, round(slower))} times as long."
            self._advice.setText(f"{detail_advice(study)} {cost}")

    def show_advice(self) -> None:
        applied = self._session.document.settings.regions.detail
        self._notice.setVisible(self._detail is not None and applied < self._detail)

    def _use_detail(self) -> None:
        self._session.document.apply_draft(detail=self._detail)


class _Figure(QFrame):
    def __init__(self, name: str, hint: str) -> None:
        super().__init__()
        described(self, name, hint).setProperty("role", "card")
        self._value, self._more = label(role="figure"), ElidedLabel(role="muted")
        self._change = ElidedLabel()
        layout = column(
            ElidedLabel(name, "muted"), row(self._value, (self._change, 1)), self._more, spacing=0
        )
        layout.setContentsMargins(10, 6, 6, 6)
        self.setLayout(layout)

    def show_score(
        self, score: Score, more: str, before: tuple[int, str, str] | None = None
    ) -> None:
        """``before`` is what `Comparison.beside_score` gives."""
        self._value.setText(percent(score.value, 1))
        self._more.setText(more)
        direction, was, words = before or (0, "", "")
        self._change.setText(was)
        self._change.setToolTip(tip(was and f"{was}, {words}"))
        set_role(self._change, GAIN_ROLES.get(direction, "muted"))


def _best_baseline(evaluation: Evaluation) -> str:
    return max(evaluation.baselines, key=lambda name: evaluation.baselines[name]["accuracy"].value)
