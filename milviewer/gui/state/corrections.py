"""The corrections that a user can make, each as one undoable step."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce

import numpy as np

from milviewer.core.phrases import count_of, listing
from milviewer.core.progress import Progress
from milviewer.gui.state.session import Session
from milviewer.workflow.inputs.edits import Edits, Kind
from milviewer.workflow.inputs.labelling import Labelling
from milviewer.workflow.pipeline.study import Study

_MOST_AT_ONCE = 5000
"""A correction of more images than this is worked out in the background."""


def relabel(session: Session, images: Sequence[int], label: str | None) -> None:
    what = count_of(len(images), session.noun)
    text = f"take the class from {what}" if label is None else f"label {what} as {label}"
    _with_names(session, text, images, lambda old, names: old.relabel(dict.fromkeys(names, label)))


def exclude(session: Session, images: Sequence[int], excluded: bool) -> None:
    text = f"{'exclude' if excluded else 'include'} {count_of(len(images), session.noun)}"
    _with_names(session, text, images, lambda old, names: old.exclude(names, excluded))


def toggle_excluded(session: Session, images: Sequence[int]) -> None:
    """Exclude the images or, if all of them are excluded, take them back."""
    assert session.labelling is not None
    exclude(session, images, not session.labelling.excluded[np.array(images, np.int64)].all())


def follow_table(session: Session, excluded_before: Iterable[str]) -> None:
    """Exclude what the table of labels newly excludes, and take back what it no longer does."""
    assert session.study is not None
    before, now = set(excluded_before), set(session.study.dataset.excluded)
    edits = session.edits.exclude(now - before).exclude(before - now, False)
    session.edit("exclude as the table says", edits)


def accept_predictions(session: Session, images: Sequence[int]) -> None:
    """Give these images the classes that were predicted for them, where those still exist."""
    if (answers := session.answers) is None or session.labelling is None:
        return
    classes = session.labelling.classes
    still_there = np.array([*(name in classes for name in answers.classes), False])
    chosen = np.array(images, np.int64)
    chosen = chosen[still_there[answers.predicted[chosen]]]

    def accepted(old: Edits, names: list[str]) -> Edits:
        labels = (answers.classes[index] for index in answers.predicted[chosen].tolist())
        return old.relabel(dict(zip(names, labels, strict=True)))

    _with_names(session, f"accept {count_of(len(chosen), 'prediction')}", chosen.tolist(), accepted)


def add_class(session: Session, name: str, images: Sequence[int] = ()) -> None:
    def added(old: Edits, names: list[str]) -> Edits:
        edits = old.add_class(name)
        return edits.relabel(dict.fromkeys(names, edits.added_classes[-1]))

    _with_names(session, f"add the class {name}", images, added)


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


def _with_names(
    session: Session, text: str, images: Sequence[int], change: Callable[[Edits, list[str]], Edits]
) -> None:
    study = session.study
    assert study is not None

    def changed(edits: Edits) -> Edits:
        return change(edits, [study.dataset.names[image] for image in images])

    if len(images) <= _MOST_AT_ONCE:
        session.edit(text, changed(session.edits))
    else:
        _in_background(session, study, text, changed)


def _in_background(
    session: Session, study: Study, text: str, change: Callable[[Edits], Edits]
) -> None:
    """If another edit comes first, it starts again from that, so that neither is lost."""
    old = session.edits

    def apply(new: Edits) -> None:
        if session.study is None or session.study.source.path != study.source.path:
            return
        if session.edits is old:
            session.edit(text, new)
        else:
            _in_background(session, study, text, change)

    def work(progress: Progress) -> Edits:
        new = change(old)
        Labelling.of(study.dataset, new)  # It is kept, and the window asks for it next.
        return new

    session.jobs.start(work, apply)


def _with_kinds(
    session: Session,
    study: Study,
    text: str,
    clusters: Sequence[int],
    change: Callable[[Edits, tuple[Kind, ...]], Edits],
) -> None:
    """Finding a cluster's examples reads their maps, so it is done in the background."""

    def changed(edits: Edits) -> Edits:
        return change(edits, tuple(_kind_of(study, cluster) for cluster in clusters))

    _in_background(session, study, text, changed)


def _kind_of(study: Study, cluster: int) -> Kind:
    assert study.clusters is not None
    assert study.kinds is not None
    rows = np.flatnonzero(study.clusters.labels == cluster)
    return study.kinds.from_rows(rows, study.clusters.name(cluster))
