import numpy as np
import pytest

from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.learning.inspection.ranking import telling_prototypes
from milviewer.learning.inspection.replay import Replay
from milviewer.learning.inspection.tracing import prototype_problem
from milviewer.workflow.demo.teaching import teaching_study
from milviewer.workflow.pipeline.pipeline import Pipeline


@pytest.fixture(scope="module")
def study():
    return Pipeline(teaching_study(Progress())).completed(Progress())


@pytest.fixture(scope="module")
def replay(study):
    learner = study.model.learner
    first = telling_prototypes(learner, 0)[0]
    return Replay.of(prototype_problem(learner, *study.training_bags(), first))


def test_the_first_replay_takes_five_iterations(replay):
    assert replay.steps // 2 == 5


def test_starts_fall_into_two_minima_and_the_models_is_the_lower(replay):
    across, up = np.linspace(replay.points.min(axis=0), replay.points.max(axis=0), 15).T
    runs = [replay.from_place(np.array([x, y])) for x in across for y in up]
    ends, counts = np.unique([run.objective(run.steps) for run in runs], return_counts=True)
    assert len(ends) == 2
    assert ends[0] == replay.objective(replay.steps)
    assert counts.min() > len(runs) / 4


def test_the_picture_has_the_shape_of_the_tables_own_numbers(study, replay):
    raw = study.dataset.table.instances[replay.problem.rows]
    across, up = np.ptp(replay.points, axis=0) / np.ptp(raw, axis=0)
    assert across == pytest.approx(up, rel=0.02)


def test_each_class_has_the_pattern_that_its_name_promises(study):
    model, patterns = study.model, study.model.learner.patterns
    pairs = {
        model.classes[patterns.classes[pattern]]: set(model.pattern_name(pattern).split(" + "))
        for pattern in range(len(patterns))
        if len(patterns.prototypes_of(pattern)) == 2
    }
    assert pairs == {name: set(name.split(" and ")) for name in model.classes}
    assert np.trace(study.evaluation.confusion) == 30


def test_a_cache_that_cannot_be_written_gets_a_message(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MILVIEWER_CACHE", str(tmp_path / "file"))
    with pytest.raises(MilviewerError, match="Cannot write"):
        teaching_study(Progress())
