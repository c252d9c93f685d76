import io
import json
import zipfile

import numpy as np
import pytest

from milviewer import MilviewerError, Progress, load_model, read_bags, train
from milviewer.workflow.runs import open_pipeline
from milviewer.workflow.storage.projects import open_project, save_project

DOCUMENT = "milviewer.json"
HARMS = {
    "shorter": lambda array: array[:-1],
    "one row": lambda array: array[:1],
    "deeper": lambda array: array[..., None],
    "out of range": lambda array: array + 10_000 if array.dtype.kind == "i" else array * np.nan,
}


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def harmed(members, name, harm):
    np.save(buffer := io.BytesIO(), harm(np.load(io.BytesIO(members[name]))))
    return members | {name: buffer.getvalue()}


def fields_of(tree):
    for key, value in list(tree.items()):
        yield tree, key
        if isinstance(value, dict):
            yield from fields_of(value)


@pytest.fixture(scope="module")
def model(bag_table, tmp_path_factory):
    train(bag_table, clusters=6).save(path := tmp_path_factory.mktemp("sound") / "m.milmodel")
    return members_of(path)


@pytest.mark.parametrize("harm", HARMS)
def test_a_harmed_array_is_refused_on_loading_or_changes_no_score(model, harm, bag_table, tmp_path):
    bag, path = read_bags(bag_table)[0][0], tmp_path / "m.milmodel"
    expected, messages = load_model(zipped(path, model)).explain(bag).scores, []
    for name in model.keys() - {DOCUMENT}:
        try:
            loaded = load_model(zipped(path, harmed(model, name, HARMS[harm])))
        except MilviewerError as error:
            messages.append(str(error))
        else:
            why = loaded.explain(bag)
            assert why.scores == pytest.approx(expected), name
            assert why.story().sentence.startswith(why.label)
    assert len(messages) > len(model) / 2
    assert all("m.milmodel is damaged" in message for message in messages)


def test_no_missing_field_falls_back_on_a_default(model, tmp_path):
    tree = json.loads(model[DOCUMENT])
    for parent, key in fields_of(tree["content"]):
        value = parent.pop(key)
        with pytest.raises(MilviewerError, match="is damaged"):
            load_model(zipped(tmp_path / "m.milmodel", model | {DOCUMENT: json.dumps(tree)}))
        parent[key] = value


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"ash",', ""),
        ('"ash"', '"birch"'),
        ('"cluster_names":["",', '"cluster_names":['),
        ('"ridge"', '"other"'),
        ('"float_black":null,"float_white":null', '"float_black":1,"float_white":1'),
    ],
)
def test_values_that_do_not_fit_are_damage(model, old, new, tmp_path):
    document = model[DOCUMENT].decode().replace(old, new)
    with pytest.raises(MilviewerError, match="is damaged"):
        load_model(zipped(tmp_path / "m.milmodel", model | {DOCUMENT: document}))


def test_a_project_with_damaged_results_keeps_its_edits_and_learns_again(bag_table, tmp_path):
    pipeline = open_pipeline(bag_table, settings={"folds": 2})
    pipeline = pipeline.changed(edits=pipeline.study.edits.exclude(["b1"]))
    study = pipeline.completed(Progress())
    save_project(pipeline, path := tmp_path / "p.milproject", Progress())
    members = members_of(path)
    learned = json.loads(members[DOCUMENT])["content"]["results"]
    evaluation = learned["evaluation"]
    for name in (
        learned["learner"]["classifier"]["weights"],
        evaluation["folds"][1]["probabilities"],
        evaluation["design"]["splits"][0][1],
    ):
        opened = open_project(zipped(path, harmed(members, name, HARMS["shorter"])), Progress())
        assert (opened.study.edits.excluded, "damaged" in opened.study.news[0]) == (("b1",), True)
        assert (
            opened.evaluated(Progress()).evaluation.confusion == study.evaluation.confusion
        ).all()
