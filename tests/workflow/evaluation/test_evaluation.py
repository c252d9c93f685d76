import shutil

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from sklearn import metrics

from milviewer import MilviewerError, Progress, evaluate, read_bags, train
from milviewer.workflow.runs import open_pipeline


def noise(count, seed=0):
    return list(np.random.default_rng(seed).normal(size=(count, 4, 3)))


def test_scores_equal_scikit_learns(bag_table):
    bags, labels = read_bags(bag_table)
    labels = labels.copy()
    labels[:14] = labels[1]
    result = evaluate(bags, labels, repeats=2)
    truth, predicted = result.trials.truth, result.trials.predicted
    assert 0.5 < result.accuracy < 1
    assert result.accuracy == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert result.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(truth, predicted)
    )
    assert np.array_equal(result.confusion, metrics.confusion_matrix(truth, predicted))
    expected = metrics.precision_recall_fscore_support(truth, predicted)
    for index, scores in enumerate(result.class_scores):
        figures = (scores.precision, scores.recall, scores.f1)
        assert figures == pytest.approx([column[index] for column in expected[:3]])
        auc = metrics.roc_auc_score(truth == index, result.probabilities[:, index])
        assert scores.auc == pytest.approx(auc)


def test_a_perfect_score_still_has_an_interval_and_repeats_do_not_narrow_it():
    bags = [bag + 50 * (number % 2) for number, bag in enumerate(noise(40))]
    once, often = (evaluate(bags, [0, 1] * 20, repeats=repeats) for repeats in (1, 3))
    assert once.accuracy == 1
    assert once.scores["accuracy"].low == pytest.approx(0.9124, abs=1e-4)  # Wilson's, for 40 of 40
    assert often.scores["accuracy"].low == pytest.approx(once.scores["accuracy"].low)
    assert once.class_scores[0].words == "found 20 of 20, with 0 false alarms"


def test_shuffled_labels_give_chance_and_it_is_said(bag_table):
    bags, labels = read_bags(bag_table)
    assert evaluate(bags, labels).beats_guessing
    result = evaluate(bags, np.random.default_rng(1).permutation(labels))
    assert result.accuracy < 0.5
    assert result.verdict.startswith("This model is no better than guessing.")


def test_a_folds_answers_are_those_of_a_model_trained_on_its_training_bags_alone(bag_table):
    bags, labels = read_bags(bag_table)
    result = evaluate(bags, labels, holdout=0.5)
    ((training, test),) = result.plan.splits
    model = train([bags[bag] for bag in training], labels[training])
    alone = [model.explain(bags[bag]).probabilities for bag in test]
    assert np.allclose(result.probabilities, alone, atol=1e-4)


@settings(max_examples=15)
@given(st.lists(st.integers(1, 4), min_size=6, max_size=14), st.sampled_from([0, 0.1, 0.5, 0.9]))
def test_a_group_is_never_on_both_sides_and_every_class_is_learned(sizes, holdout):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    labels = groups % 3
    result = evaluate(noise(len(groups)), labels, groups, holdout=holdout)
    for training, test in result.plan.splits:
        assert not set(groups[training]) & set(groups[test])
        assert set(labels[training]) == {0, 1, 2}
        assert len(training) + len(test) == len(groups)
    if not holdout:
        assert sorted(result.trials.images) == list(range(len(groups)))


def test_splits_are_stratified():
    labels = np.repeat([0, 1], [40, 10])
    for _, test in evaluate(noise(50), labels).plan.splits:
        assert np.bincount(labels[test]).tolist() == [8, 2]
    ((_, test),) = evaluate(noise(50), labels, holdout=0.3).plan.splits
    assert np.bincount(labels[test]).tolist() == [12, 3]


def test_a_class_of_one_is_learned_but_not_tested_and_it_is_said():
    result = evaluate(noise(21), ["a", "b"] * 10 + ["rare"])
    assert result.class_scores[2].words == "not tested"
    assert "rare" in result.notes[0]
    with pytest.raises(MilviewerError, match="Too few bags to evaluate “rare”"):
        evaluate(noise(11), ["a"] * 10 + ["rare"])


def test_copies_stay_on_one_side_unasked(own_demo):
    originals = sorted(own_demo.glob("cat*/*"))[:6]
    for number, path in enumerate(originals):
        copy = path.with_name(f"zz{number}.jpg")
        if number % 2:
            shutil.copy(path, copy)
        else:
            Image.open(path).resize((300, 300)).save(copy, quality=70)
    paths = [path for path in sorted(own_demo.glob("*/*")) if path.parent.name != "unlabelled"]
    result = evaluate(paths, [path.parent.name for path in paths], features="classic")
    fold_of = dict(zip(result.trials.images, result.trial_folds, strict=True))
    for number, path in enumerate(originals):
        assert fold_of[paths.index(path)] == fold_of[paths.index(path.with_name(f"zz{number}.jpg"))]
    assert len(set(result.groups)) == len(paths) - len(originals)


def test_a_copy_of_a_test_image_is_left_out_of_training(own_demo, demo, tmp_path):
    test = tmp_path / "test"
    for folder in own_demo.glob("* and *"):
        (test / folder.name).mkdir(parents=True)
        for path in sorted((demo / folder.name).iterdir())[11:15]:
            shutil.copy(path, test / folder.name)
    result = evaluate(own_demo, test=test, features="classic")
    ((training, tested),) = result.plan.splits
    assert (len(training), len(tested), len(result.plan.shared)) == (44, 16, 4)
    assert "Left out of training: 4 images" in " ".join(result.notes)


def test_a_split_file_keeps_its_near_copies_and_says_so(own_demo, tmp_path):
    first, second = sorted(own_demo.glob("cat*/*"))[:2]
    Image.open(first).resize((300, 300)).save(first.with_name("near.jpg"))
    shutil.copy(second, second.with_name("same.jpg"))
    names = [path.relative_to(own_demo) for path in own_demo.glob("* and */*")]
    rows = [f"{name},{'train' if name.stem.isdigit() else 'test'}" for name in names]
    (splits := tmp_path / "splits.csv").write_text("\n".join(["path,split0", *rows]))
    result = evaluate(own_demo, splits=splits, features="classic")
    assert (len(result.plan.splits[0][0]), len(result.plan.shared)) == (47, 2)
    assert "train on 1 image with a near-copy" in " ".join(result.notes)


def test_split_folders_are_used_unless_folds_are_asked_for(own_demo, tmp_path):
    root = tmp_path / "split"
    for folder in own_demo.glob("* and *"):
        for number, path in enumerate(sorted(folder.iterdir())):
            target = root / ("train", "train", "val", "test")[number % 4] / folder.name
            target.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target)
    ((training, test),) = evaluate(root, features="classic").plan.splits
    assert (len(training), len(test)) == (36, 12)
    assert len(evaluate(root, features="classic", folds=3).plan.splits) == 3


def test_flipped_labels_head_the_suspects(bag_table):
    bags, labels = read_bags(bag_table)
    labels = labels.copy()
    labels[[0, 31]] = labels[[1, 32]]
    assert set(evaluate(bags, labels).suspects[:2]) == {0, 31}


def test_two_ways_to_split_are_refused(bag_table):
    with pytest.raises(MilviewerError, match="one way to split"):
        evaluate(bag_table, folds=3, holdout=0.5)


def test_relit_tiles_are_not_scored_on_their_near_copies(real_data):
    grouped = evaluate(real_data / "tiles", features="classic")
    leaky = evaluate(real_data / "tiles", features="classic", group_copies=False)
    assert grouped.accuracy < 0.75
    assert grouped.accuracy < leaky.accuracy - 0.1
    assert np.bincount(grouped.groups).max() < 30


def test_classic_features_reach_their_mark_on_beans(real_data):
    splits = real_data / "splits" / "beans.csv"
    assert evaluate(real_data / "beans", splits=splits, features="classic").accuracy >= 0.82


def test_corel_reaches_its_mark(real_data):
    assert evaluate(real_data / "bags" / "corel1000.csv", holdout=0.5, repeats=15).accuracy >= 0.84


@pytest.mark.parametrize("shallow", [0, 2])
def test_a_bright_test_image_does_not_change_how_training_images_are_read(tmp_path, shallow):
    random = np.random.default_rng(0)
    paths, labels = [tmp_path / f"{number}.tif" for number in range(16)], np.arange(16) % 2
    for number, path in enumerate(paths):
        blocks = random.integers(0, 1000 + 3000 * labels[number], (6, 6), dtype=np.uint16)
        pixels = blocks.repeat(8, 0).repeat(8, 1)
        pixels[0, 0] = 60_000 if number == 15 else 0
        tifffile.imwrite(path, (pixels >> 4).astype(np.uint8) if number < shallow else pixels)
    by_bits = {"brightness": "bits"}
    opened = open_pipeline(paths, labels, settings={"features": "classic", "folds": 3, **by_bits})
    study = opened.completed(Progress())
    assert study.model.scale.integer_white == 65535
    whites = []
    for (training, test), fold in zip(
        study.evaluation.plan.splits, study.evaluation.folds, strict=True
    ):
        model = train(
            [paths[image] for image in training], labels[training], features="classic", **by_bits
        )
        whites.append(model.scale.integer_white)
        for image, shares in zip(test, fold.probabilities, strict=True):
            alone, why = model.explain(paths[image]), study.explain(image)
            assert shares == pytest.approx(alone.probabilities, abs=1e-4)
            assert why.scores == pytest.approx(alone.scores, abs=1e-3)
            assert why.evidence.sum(axis=0) == pytest.approx(alone.evidence.sum(axis=0), abs=1e-3)
            assert np.array_equal(why.regions, study.extraction.region_map(image))
            assert len(why.evidence) == study.extraction.bags.sizes[image]
    assert sorted(whites) == [4095, 65535, 65535]
