import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from milviewer import Progress
from milviewer.core.cases import Cases
from milviewer.data.tables.marks import Mark
from milviewer.workflow.evaluation.evaluation import Evaluation, Fold
from milviewer.workflow.evaluation.splits import SplitPlan
from milviewer.workflow.history.history import History
from milviewer.workflow.history.significance import sign_flip_test
from milviewer.workflow.inputs.edits import Edits, Example, Kind
from milviewer.workflow.runs import open_pipeline
from milviewer.workflow.settings import Settings
from milviewer.workflow.storage.projects import open_project, reread, save_project

EACH = np.arange(60)
SOIL = Kind((Example("0", 1),), "soil")


def ran(history=None, wrong=(), *, labels=EACH % 2, folds=EACH // 12, **changes):
    """The history after a run that errs on some of 60 images, with no learning."""
    classes, edits = changes.pop("classes", ("a", "b")), changes.pop("edits", Edits())
    groups, cases = changes.pop("groups", EACH), Cases(changes.pop("leaders", EACH))
    settings, called = (
        Settings().changed(changes),
        np.where(np.isin(EACH, wrong), 1 - labels, labels),
    )
    used = ~np.isin(EACH.astype(str), edits.excluded)
    tests = [
        EACH[(folds == n) & used] for n in range(folds.max() + 1)
    ] * settings.evaluation.repeats
    answers = [
        Fold(np.zeros((len(own), 2)), called[own], {}, None, own)
        for own in map(cases.firsts, tests)
    ]
    plan = SplitPlan(tuple((np.setdiff1d(EACH, test), test) for test in tests), "folds")
    unit = "image" if cases.are_single else "case"
    evaluation = Evaluation(classes, labels, groups, cases, plan, tuple(answers), unit, None)
    return (history or History()).with_run(evaluation, settings, edits, list(map(str, EACH)))


@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(0, 7)), max_size=20), st.integers(1, 3))
def test_the_p_value_is_the_share_of_sign_flips_that_differ_as_much(cases, repeats):
    gains, groups = np.array(cases, np.int64).reshape(-1, 2).T
    sums = np.bincount(groups, gains, 8)
    flipped = np.abs(np.array(list(itertools.product((-1, 1), repeat=8))) @ sums)
    p = sign_flip_test(gains / repeats, groups)
    # Fractions are rounded, which can part sums that tie.
    least = (
        (flipped > abs(sums.sum())).mean() if repeats > 1 else (flipped >= abs(sums.sum())).mean()
    )
    assert least - 1e-9 <= p <= (flipped >= abs(sums.sum())).mean() + 1e-9
    assert sign_flip_test(-gains / repeats, groups) == pytest.approx(p)


@given(st.integers(1, 400), st.integers(0, 400), st.integers(1, 5))
def test_it_is_mcnemars_test_however_often_each_group_is_copied(mended, broken, copies):
    gains = np.repeat([1.0, -1.0, 0.0], [mended, broken, 9])
    p = sign_flip_test(gains.repeat(copies), np.arange(len(gains)).repeat(copies))
    assert p == pytest.approx(binomtest(mended, mended + broken).pvalue, abs=1e-9)


@pytest.mark.parametrize("count", [12, 3000])
def test_equally_good_runs_seldom_differ_though_a_group_changes_together(count):
    random = np.random.default_rng(0)
    groups = np.arange(count).repeat(random.integers(1, 9, count))
    shares = random.random(len(groups))
    draws = (shares * random.integers(-1, 2, count)[groups] for _ in range(300))
    assert 0.01 < np.mean([sign_flip_test(gains, groups) < 0.05 for gains in draws]) < 0.08


def test_a_difference_has_a_direction_only_beyond_chance():
    before = ran(wrong=range(12))
    one = ran(before, range(11), clusters=64).latest
    assert one.beside_score() == (0, "was 80.0 %", "within chance")
    many = ran(before, [0, 1, 40], clusters=64).latest
    assert many.beside_score() == many.beside_score("balanced_accuracy")
    assert many.beside_score() == (1, "▲ was 80.0 %", "more than chance")
    assert (many.mended.tolist(), many.broken.tolist()) == ([*range(2, 12)], [40])
    assert many.tests["accuracy"][1] == pytest.approx(24 / 2**11)
    assert "mended 10 and broke 1" in many.account


def test_groups_cases_and_repeats_count_once():
    grouped = ran(ran(wrong=range(12), groups=EACH // 6), group_copies=False).latest
    assert (len(grouped.mended), grouped.tests["accuracy"]) == (12, (1, pytest.approx(0.5)))
    repeated = ran(ran(wrong=range(3), repeats=9), repeats=5).latest
    assert (repeated.obstacle, repeated.tests["accuracy"]) == ("", (1, pytest.approx(0.25)))
    cases = {"leaders": EACH // 6 * 6, "labels": EACH // 6 % 2}
    by_case = ran(ran(wrong=range(12), **cases), clusters=4, **cases).latest
    assert "Of 10 cases tested in the same folds, run 2 mended 2" in by_case.account
    assert ran(ran(), **cases).latest.verdict == "These runs cannot be compared."


def test_only_what_is_comparable_is_compared():
    before, labels, folds = ran(wrong=range(12)), EACH % 2, EACH // 12
    labels[:12] ^= 1
    folds[20] = 4
    corrected = ran(before, labels=labels, folds=folds, edits=Edits().exclude(["30"]))
    assert corrected.runs[-1].change == "Relabelled 12 images; Excluded 1 image"
    assert corrected.latest.beside_score() == (0, "was 80.0 %", "with other labels")
    assert corrected.latest.account.endswith(
        "Left out: 12 with another label, 1 that only one run tested and 1 that changed folds."
    )
    for other in (
        ran(before, folds=EACH % 5, seed=1),
        ran(before, folds=EACH // 10),
        ran(before, labels=np.where(EACH == 59, 2, EACH % 2), classes=("a", "b", "c")),
    ):
        assert len(other.latest.mended) == 12
        assert other.latest.beside_score() == (0, "was 80.0 %", "in another test")


def test_a_reseeded_hold_out_is_another_test_unless_it_is_fixed():
    held, other = (np.where(n == EACH % 10, -1, 0) for n in (0, 1))
    before = ran(wrong=range(12), folds=held, holdout=0.9)
    assert ran(before, folds=other, holdout=0.9, seed=1).latest.obstacle == "folds"
    assert ran(before, folds=held, holdout=0.9, seed=1).latest.direction() == 1


def test_ten_runs_are_kept_each_by_what_changed_and_none_twice():
    history = ran(ran(ran(clusters=128), clusters=64), clusters=64, edits=Edits().ignore(SOIL))
    history = ran(history, clusters=64, edits=Edits().mark([Mark("3", 1, 1, "here")]))
    assert [run.change for run in history.runs[1:]] == [
        "clusters 128 → 64",
        "Ignored soil",
        "Stopped ignoring soil; Made 1 mark",
    ]
    fewer = Edits().ignore(Kind((), "soil"))
    trimmed = ran(ran(edits=Edits().ignore(SOIL)), edits=fewer)
    assert trimmed.runs[-1].change == "Changed the examples of soil"
    renamed = ran(ran(ran(wrong=[3]), [3]), [3], classes=("<b>", "b"))
    assert [run.classes for run in renamed.runs] == [("<b>", "b")]
    for seed in range(9):
        history = ran(history, seed=seed)
    assert [run.number for run in history.runs] == [*range(4, 14)]


def test_runs_outlive_saving_and_renamed_files(own_demo, tmp_path):
    for folder in sorted(own_demo.iterdir())[2:]:
        folder.rename(tmp_path / folder.name)
    first = min(own_demo.glob("*/*.jpg"))
    whole = max(own_demo.glob("*/*.jpg")).read_bytes()
    first.with_name("0 cut short.jpg").write_bytes(whole[:700])
    pipeline = open_pipeline(own_demo, settings={"features": "classic", "folds": 2, "clusters": 4})
    study, path = pipeline.completed(Progress()), tmp_path / "p.milproject"
    save_project(pipeline, path, Progress())
    pipeline = open_project(path, Progress())
    assert pipeline.history.names == study.dataset.names
    pipeline = pipeline.changed(settings=study.settings.changed({"clusters": 3}))
    pipeline.history = pipeline.history.after(pipeline.evaluated(Progress()))
    save_project(pipeline, path, Progress())

    first.rename(first := first.with_name("zebra.jpg"))
    opened = open_project(path, Progress())
    first.rename(first.with_name("yak.jpg"))
    history = reread(opened, study.source, study.settings, Progress())[0].history
    assert history.names == (f"{first.parent.name}/yak.jpg", *study.dataset.names[1:])
    assert [run.change for run in history.runs] == ["The first run", "clusters 4 → 3"]
    assert history.latest.account == pipeline.history.latest.account

    damaged = replace(history.runs[0], predicted=history.runs[0].predicted + 5)
    pipeline.history = replace(history, runs=(damaged,))
    save_project(pipeline, path, Progress())
    assert "earlier runs are damaged" in open_project(path, Progress()).study.news[-1]
