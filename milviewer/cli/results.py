"""Results as text for people."""

import re
from collections import defaultdict
from collections.abc import Sequence

from milviewer.cli.text import printable, table
from milviewer.core.phrases import count_of, figure, percent
from milviewer.data.dataset import Skipped
from milviewer.workflow.evaluation.metrics import Score
from milviewer.workflow.evaluation.trade_off import rates_in_words
from milviewer.workflow.export.summaries import methods_of, result_notes
from milviewer.workflow.inputs.checking import Account
from milviewer.workflow.pipeline.stages import Evaluated

_NAMED_COLUMNS = 6
_CLASSES_SHOWN = 50
_LINES_SHOWN = 20
_EXAMPLES_SHOWN = 3


def account_text(account: Account, noun: str) -> str:
    counts = list(account.classes.items())
    if len(counts) > _CLASSES_SHOWN:
        rest = counts[_CLASSES_SHOWN - 1 :]
        counts[_CLASSES_SHOWN - 1 :] = [(f"({len(rest):,} more)", sum(count for _, count in rest))]
    others = {"(no class)": account.unlabelled, "(excluded)": account.excluded}
    counts += [pair for pair in others.items() if pair[1]]
    size = f"{count_of(account.images, noun)} in {count_of(len(account.classes), 'class')}"
    notes = "\n".join(map(printable, account.notes))
    skipped = skipped_text(account.skipped) if account.skipped else ""
    return _paragraphs([notes, f"{size}\n{table(counts)}", skipped], ())


def skipped_text(skipped: Sequence[Skipped]) -> str:
    """A long list is summed up, with a few files for each of the commonest reasons."""
    by_reason = defaultdict(list)
    for one in skipped:
        by_reason[re.sub(r"\d+", "", one.reason)].append(one)
    shown, lines = 0, [f"Skipped {count_of(len(skipped), 'file')}:"]
    at_most = _EXAMPLES_SHOWN if len(skipped) > _LINES_SHOWN else len(skipped)
    for alike in sorted(by_reason.values(), key=len, reverse=True):
        if len(lines) > _LINES_SHOWN:
            break
        lines += [f"  {printable(one.path)}: {printable(one.reason)}" for one in alike[:at_most]]
        shown += len(alike[:at_most])
        if len(alike) > at_most:
            lines.append(f"    and {len(alike) - at_most:,} more like these")
    if shown < len(skipped):
        lines.append("  milviewer check --json lists them all.")
    return "\n".join(lines)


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
        " ".join(filter(None, [evaluation.verdict, rates_in_words(evaluation)])),
        table(overall),
        table(classes, words=(0, 5)),
        f"Confusion matrix (rows are true classes):\n{table(confusion)}",
    ]
    return _paragraphs(parts, result_notes(study))


def _interval(score: Score) -> str:
    return f"{percent(score.value, 1)} ({100 * score.low:.1f} to {100 * score.high:.1f})"


def _paragraphs(parts: Sequence[str], notes: Sequence[str]) -> str:
    return "\n\n".join(filter(None, [*parts, "\n".join(map(printable, notes))]))
