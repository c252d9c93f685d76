import numpy as np
import pytest
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score

from milviewer import read_bags
from milviewer.learning.estimators import PatternClassifier


@pytest.mark.parametrize("context", [True, False])
def test_corel_is_classified_better_than_by_migraph(real_data, context):
    bags, labels = read_bags(real_data / "bags" / "corel1000.csv")
    classifier = PatternClassifier(context=context, random_state=0)
    halves = StratifiedShuffleSplit(3, test_size=0.5, random_state=0)

    assert np.mean(cross_val_score(classifier, bags, labels, cv=halves)) > 0.85
