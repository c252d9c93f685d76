"""Results as text for people."""

from collections.abc import Sequence

from milviewer.cli.text import printable, table
from milviewer.core.phrases import count_of, figure, percent
from milviewer.data.dataset import Skipped
from milviewer.workflow.evaluation.metrics import Score
from milviewer.workflow.export.summaries import methods_of, result_notes
from milviewer.workflow.inputs.checking import Account
from milviewer.workflow.pipeline.stages import Evaluated

_NAMED_COLUMNS = 6


def account_text(account: Account, noun: str) -> str:
    classes = count_of(len(account.classes), "class")
    others = {"(no class)": account.unlabelled, "(excluded)": account.excluded}
    counts = [*account.classes.items(), *(pair for pair in others.items() if pair[1])]
    parts = [f"{count_of(account.images, noun)} in {classes}\n{table(counts)}"]
    if account.skipped:
        parts.append(skipped_text(account.skipped, len(account.skipped)))
    return _paragraphs(parts, account.notes)


def skipped_text(skipped: Sequence[Skipped], at_most: int) -> str:
    lines = [f"  {printable(one.path)}: {printable(one.reason)}" for one in skipped[:at_most]]
    if len(skipped) > at_most:
        lines.append("  milviewer check lists them all.")
    return "\n".join([f"Skipped {count_of(len(skipped), 'file')}:", *lines])


def evaluation_text(study: Evaluated) -> str:
    evaluation = study.evaluation
    overall = [("", "accuracy (95 % interval)", "balanced accuracy")]
    overall += [
        (m.name, _interval(m.scores["accuracy"]), _interval(m.scores["balanced_accuracy"]))
        for m in methods_of(study)
    ]
    classes: list[Sequence[str]] = [("", "precision", "recall", "F1", "AUC", "")]
    classes += [
        (c.name, *map(figure, (c.precision, c.recall, c.f1, c.auc)), c.words)
        for c in evaluation.class_scores
    ]
    names: Sequence[object] = evaluation.classes
    heads = names
    if len(names) > _NAMED_COLUMNS:
        heads = range(1, len(names) + 1)
        names = [f"{number:2} {name}" for number, name in zip(heads, names, strict=True)]
    confusion = [("", *heads)]
    confusion += [(name, *row) for name, row in zip(names, evaluation.confusion, strict=True)]
    parts = [
        evaluation.verdict,
        table(overall),
        table(classes, words=(0, 5)),
        f"Confusion matrix (rows are true classes):\n{table(confusion)}",
    ]
    return _paragraphs(parts, result_notes(study))


def _interval(score: Score) -> str:
    return f"{percent(score.value, 1)} ({100 * score.low:.1f} to {100 * score.high:.1f})"


def _paragraphs(parts: Sequence[str], notes: Sequence[str]) -> str:
    return "\n\n".join(filter(None, [*parts, "\n".join(map(printable, notes))]))
