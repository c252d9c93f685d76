from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from milviewer.data.dataset import Dataset
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.inputs.labelling import Labelling

DATASET = Dataset(Path("/data"), tuple("uvwxyz"), ("a", "a", "b", "c", "c", None))
names = st.sampled_from("abcde")
steps = st.tuples(st.sampled_from(["rename", "relabel", "add"]), st.integers(0, 5), names)


@settings(max_examples=300)
@given(st.lists(steps, max_size=8))
def test_edits_give_the_labels_that_changing_a_list_would(steps):
    edits, labels = Edits(), list(DATASET.labels)
    for kind, number, name in steps:
        if kind == "rename":
            classes = Labelling.of(DATASET, edits).classes
            old = classes[number % len(classes)]
            edits = edits.rename_class(old, name, DATASET.labels)
            labels = [name if label == old else label for label in labels]
        elif kind == "relabel":
            edits, labels[number] = edits.relabel({DATASET.names[number]: name}), name
        else:
            edits = edits.add_class(name)
    labelling = Labelling.of(DATASET, edits)
    assert [labelling.class_of(image) for image in range(6)] == labels
    assert len(set(labelling.classes)) == len(labelling.classes)


def test_excluded_and_unlabelled_images_are_not_counted():
    labelling = Labelling.of(DATASET, Edits().exclude("uw").exclude("u", False).add_class("new"))
    assert labelling.counts == {"a": 2, "b": 0, "c": 2, "new": 0}


def test_numbered_classes_come_in_counting_order():
    dataset = Dataset(Path("/data"), ("u", "v"), ("stage 10", "stage 2"))
    assert Labelling.of(dataset, Edits()).classes == ("stage 2", "stage 10")
