"""The corrections that a user can make, each as one undoable step."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce

import numpy as np

from milviewer.core.phrases import count_of, listing
from milviewer.gui.session import Session
from milviewer.workflow.edits import Edits, Kind
from milviewer.workflow.study import Study


def relabel(session: Session, images: Sequence[int], label: str | None) -> None:
    what = count_of(len(images), session.noun)
    text = f"take the class from {what}" if label is None else f"label {what} as {label}"
    session.edit(text, session.edits.relabel(dict.fromkeys(_names(session, images), label)))


def exclude(session: Session, images: Sequence[int], excluded: bool) -> None:
    text = f"{'exclude' if excluded else 'include'} {count_of(len(images), session.noun)}"
    session.edit(text, session.edits.exclude(_names(session, images), excluded))


def toggle_excluded(session: Session) -> None:
    """Exclude the marked images or, if all of them are excluded, take them back."""
    assert session.labelling is not None
    marked = session.selection.marked
    exclude(session, marked, not session.labelling.excluded[list(marked)].all())


def follow_table(session: Session, excluded_before: Iterable[str]) -> None:
    """Exclude what the table of labels newly excludes, and take back what it no longer does."""
    assert session.study is not None
    before, now = set(excluded_before), set(session.study.dataset.excluded)
    edits = session.edits.exclude(now - before).exclude(before - now, False)
    session.edit("exclude as the table says", edits)


def accept_predictions(session: Session, images: Sequence[int]) -> None:
    """Give these images the classes that were predicted for them, where those still exist."""
    if session.answers is None or session.labelling is None:
        return
    answers = zip(_names(session, images), map(session.answers.class_of, images), strict=True)
    labels = {name: label for name, label in answers if label in session.labelling.classes}
    session.edit(f"accept {count_of(len(labels), 'prediction')}", session.edits.relabel(labels))


def add_class(session: Session, name: str, images: Sequence[int] = ()) -> None:
    edits = session.edits.add_class(name)
    labels = dict.fromkeys(_names(session, images), edits.added_classes[-1])
    session.edit(f"add the class {name}", edits.relabel(labels))


def rename_class(session: Session, old: str, new: str) -> None:
    merging = session.labelling is not None and new.strip() in session.labelling.classes
    text = f"merge {old} into {new}" if merging else f"rename {old} to {new}"
    if new.strip() != old:
        session.edit(text, session.edits.rename_class(old, new))


def name_cluster(session: Session, cluster: int, name: str, study: Study | None = None) -> None:
    """An empty name gives the cluster its number back.

    Give ``study`` after a dialog: the session may have numbered its clusters anew meanwhile.
    """
    study = study or session.study
    assert study is not None
    assert study.clusters is not None
    assert study.kinds is not None
    kinds, clustering = study.kinds, study.clusters.clustering

    def named(edits: Edits, new: tuple[Kind, ...]) -> Edits:
        old = [kind for kind in edits.named if cluster in kinds.clusters(kind, clustering)]
        return edits.name_kind(Kind(new[0].examples, name.strip()), old)

    _with_kinds(session, study, f"name {study.clusters.name(cluster)}", [cluster], named)


def ignore_cluster(session: Session, *clusters: int) -> None:
    assert session.study is not None
    assert session.study.clusters is not None
    text = f"ignore {listing([session.study.clusters.name(one) for one in clusters], 3)}"
    _with_kinds(
        session, session.study, text, clusters, lambda edits, new: reduce(Edits.ignore, new, edits)
    )


def stop_ignoring(session: Session, kind: Kind) -> None:
    session.edit(f"stop ignoring {kind.name}", session.edits.ignore(kind, False))


def switch_off_pattern(session: Session, pattern: int) -> None:
    assert session.study is not None
    model = session.study.model
    assert model is not None
    clusters = model.learner.prototypes.clusters[model.learner.patterns.prototypes_of(pattern)]
    text = f"switch off {model.pattern_name(pattern)}"
    _with_kinds(session, session.study, text, clusters.tolist(), Edits.switch_off)


def switch_on_pattern(session: Session, pattern: tuple[Kind, ...]) -> None:
    text = f"switch on {' + '.join(kind.name for kind in pattern)}"
    session.edit(text, session.edits.switch_off(pattern, False))


def _names(session: Session, images: Sequence[int]) -> list[str]:
    assert session.study is not None
    return [session.study.dataset.names[image] for image in images]


def _with_kinds(
    session: Session,
    study: Study,
    text: str,
    clusters: Sequence[int],
    change: Callable[[Edits, tuple[Kind, ...]], Edits],
) -> None:
    """Finding a cluster's examples reads their maps, so it is done in the background."""

    def apply(kinds: tuple[Kind, ...]) -> None:
        if session.study is not None and session.study.source is study.source:
            session.edit(text, change(session.edits, kinds))

    session.jobs.start(lambda _: tuple(_kind_of(study, cluster) for cluster in clusters), apply)


def _kind_of(study: Study, cluster: int) -> Kind:
    assert study.clusters is not None
    assert study.kinds is not None
    rows = np.flatnonzero(study.clusters.labels == cluster)
    return study.kinds.from_rows(rows, study.clusters.name(cluster))
