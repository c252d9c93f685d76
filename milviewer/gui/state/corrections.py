"""The corrections that a user can make, each as one undoable step."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from pathlib import Path

import numpy as np

from milviewer.core.phrases import count_of, listing
from milviewer.data.tables.marks import Mark
from milviewer.gui.state.document import Document
from milviewer.gui.state.session import Session
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline import cluster_edits
from milviewer.workflow.pipeline.stages import Clustered, Trained

_MOST_AT_ONCE = 5000
"""A correction of more images than this is worked out in the background."""


def relabel(session: Session, images: Sequence[int], label: str | None) -> None:
    images, what = _whole_cases(session, images)
    text = f"take the class from {what}" if label is None else f"label {what} as {label}"
    _with_names(session, text, images, lambda old, names: old.relabel(dict.fromkeys(names, label)))


def exclude(session: Session, images: Sequence[int], excluded: bool) -> None:
    text = f"{'exclude' if excluded else 'include'} {count_of(len(images), session.kind.bag)}"
    _with_names(session, text, images, lambda old, names: old.exclude(names, excluded))


def toggle_excluded(session: Session, images: Sequence[int]) -> None:
    """Exclude the images or, if all of them are excluded, take them back."""
    if (labelling := session.training.labelling) is not None:
        exclude(session, images, not labelling.excluded[np.array(images, np.int64)].all())


def added_among(session: Session, images: Sequence[int]) -> list[str]:
    """The names of those that the user added."""
    if (study := session.training.study) is None or study.dataset.as_read is None:
        return []
    return [*filter(study.dataset.is_added, map(study.dataset.names.__getitem__, images))]


def added_and_lost(session: Session) -> list[str]:
    """The names of the added pictures that are skipped, since their files went or changed."""
    if (study := session.training.study) is None or not (added := session.document.edits.added):
        return []
    skipped = {one.path for one in study.dataset.skipped}
    return [one.name for one in added if one.name in skipped and one in study.edits.added]


def remove_added(session: Session, names: Sequence[str]) -> None:
    text = f"remove {count_of(len(names), 'added image')}"
    session.document.edit(text, session.document.edits.remove(names))


def follow_table(document: Document, was: Iterable[str], now: Iterable[str]) -> None:
    """Exclude what the table of labels newly excludes, and take back what it no longer does."""
    was, now = set(was), set(now)
    edits = document.edits.exclude(now - was).exclude(was - now, False)
    document.edit("exclude as the table says", edits)


def accept_predictions(session: Session, images: Sequence[int]) -> None:
    """Give these images the classes that were predicted for them, where those still exist."""
    answers, labelling = session.training.predictions, session.training.labelling
    if answers is None or labelling is None:
        return
    still_there = np.array([*(name in labelling.classes for name in answers.classes), False])
    chosen = np.array(_whole_cases(session, images)[0], np.int64)
    chosen = chosen[still_there[answers.predicted[chosen]]]

    def accepted(old: Edits, names: list[str]) -> Edits:
        labels = (answers.classes[index] for index in answers.predicted[chosen].tolist())
        return old.accept(dict(zip(names, labels, strict=True)))

    count = count_of(len(labelling.cases.firsts(chosen)), "prediction")
    _with_names(session, f"accept {count}", chosen.tolist(), accepted)


def add_class(session: Session, name: str, images: Sequence[int] = ()) -> None:
    def added(old: Edits, names: list[str]) -> Edits:
        edits = old.add_class(name)
        return edits.relabel(dict.fromkeys(names, edits.added_classes[-1]))

    _with_names(session, f"add the class {name}", _whole_cases(session, images)[0], added)


def rename_class(session: Session, old: str, new: str) -> None:
    document, labelling = session.document, session.training.labelling
    if document.pipeline is None or labelling is None or new.strip() == old:
        return
    text = (
        f"merge {old} into {new}" if new.strip() in labelling.classes else f"rename {old} to {new}"
    )
    as_read, _ = document.pipeline.study.dataset.coded_labels
    document.edit(text, document.edits.rename_class(old, new, as_read))


def name_cluster(session: Session, study: Clustered, cluster: int, name: str) -> None:
    """An empty name gives the cluster its number back.

    ``cluster`` is one of ``study``'s: the clusters may be numbered anew while a dialog is open.
    """
    change = partial(cluster_edits.named, study, clusters=[cluster], name=name.strip())
    _in_background(session, study, f"name {study.clusters.name(cluster)}", change)


def name_family(session: Session, study: Clustered, family: int, name: str) -> None:
    change = partial(cluster_edits.family_named, study, family=family, name=name.strip())
    _in_background(session, study, f"name {study.clusters.family_name(family)}", change)


def ignore_clusters(session: Session, clusters: Sequence[int]) -> None:
    if study := session.training.reached(Clustered):
        _divide(session, study, "ignore", clusters, ignore=clusters)


def restore_clusters(session: Session, clusters: Sequence[int]) -> None:
    if study := session.training.reached(Clustered):
        _divide(session, study, "stop ignoring", clusters, keep=clusters)


def look_only_at(session: Session, clusters: Sequence[int]) -> None:
    if study := session.training.reached(Clustered):
        others = np.setdiff1d(np.flatnonzero(study.clusters.sizes), clusters).tolist()
        _divide(session, study, "look only at", clusters, others, clusters)


def _divide(
    session: Session,
    study: Clustered,
    verb: str,
    chosen: Sequence[int],
    ignore: Sequence[int] = (),
    keep: Sequence[int] = (),
) -> None:
    what = listing(list(dict.fromkeys(study.clusters.shared_names(chosen).values())), 3)
    change = partial(cluster_edits.ignoring, study, ignore=ignore, keep=keep)
    _in_background(session, study, f"{verb} {what}", change)


def bring_back(session: Session, changes: Sequence[Callable[[Edits], Edits]]) -> None:
    """Take back several things that were left out, in one step."""
    edits = reduce(lambda old, change: change(old), changes, session.document.edits)
    session.document.edit(f"bring back {count_of(len(changes), 'thing')}", edits)


def switch_off_pattern(session: Session, pattern: int) -> None:
    if study := session.training.reached(Trained):
        learner, text = study.model.learner, f"switch off {study.model.pattern_name(pattern)}"
        clusters = learner.prototypes.clusters[learner.patterns.prototypes_of(pattern)]
        change = partial(cluster_edits.switched_off, study, clusters=clusters.tolist())
        _in_background(session, study, text, change)


def _whole_cases(session: Session, images: Sequence[int]) -> tuple[Sequence[int], str]:
    """A class is given to whole cases, with their excluded images. Also how many, in words."""
    study = session.training.study
    if study is None or study.dataset.cases is None:
        return images, count_of(len(images), session.kind.bag)
    numbers = study.dataset.case_numbers
    chosen = np.unique(numbers[np.array(images, np.int64)])
    return np.flatnonzero(np.isin(numbers, chosen)).tolist(), count_of(len(chosen), study.unit)


def add_marks(session: Session, path: Path) -> None:
    """Those of a file, which is read in the background."""
    if (study := session.training.study) is None:
        return

    def add(marks: list[Mark]) -> None:
        now, document = session.training.study, session.document
        if now is not None and now.source.path == study.source.path:
            document.edit(f"add {count_of(len(marks), 'mark')}", document.edits.mark(marks))

    session.jobs.start(partial(study.read_marks, path), add, title="Reading marks")


def unmark(session: Session, marks: Sequence[Mark]) -> None:
    document = session.document
    document.edit(f"remove {count_of(len(marks), 'mark')}", document.edits.unmark(set(marks)))


def show_marked_pictures(session: Session) -> None:
    if (study := session.training.study) is not None:
        found = {
            study.dataset.positions.get(mark.image, -1) for mark in session.document.edits.marks
        }
        session.show_images("With marks", np.array(sorted(found - {-1}), np.int64))


def _with_names(
    session: Session, text: str, images: Sequence[int], change: Callable[[Edits, list[str]], Edits]
) -> None:
    if (study := session.training.study) is None:
        return

    def changed(edits: Edits) -> Edits:
        return change(edits, [study.dataset.names[image] for image in images])

    if len(images) <= _MOST_AT_ONCE:
        session.document.edit(text, changed(session.document.edits))
    else:
        _in_background(session, study, text, changed)


def _in_background(
    session: Session, study: Study, text: str, change: Callable[[Edits], Edits]
) -> None:
    """If another edit comes first, it starts again from that, so that neither is lost."""
    old = session.document.edits

    def apply(new: Edits) -> None:
        if (now := session.training.study) is None or now.source.path != study.source.path:
            return
        if session.document.edits is old:
            session.document.edit(text, new)
        else:
            _in_background(session, study, text, change)

    session.jobs.start(lambda _: change(old), apply)
