"""Joins the classifier's odds that a bag is not normal with the bag's anomaly score.

Anomaly scores are standardised: a typical normal bag has 0, and one in forty is beyond `LIMIT`.
"""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats

LIMIT = 2.0
_BLATANT = 3.0
_PLENTY = 20
"""From this many examples that are not normal, the classifier is trusted in full."""
_FEWEST_TRUSTED = 10
"""Or from as few as this, where the detector hardly tells them from normal ones."""
_LEAST_TRUST_IN_ALARMS = 0.5
_PRIOR_EXAMPLES = 2
_MOST_SEPARATION = 4.0
_LEAST_PRIOR_ODDS = -2.0
_LASTING_SLOPE = 0.8
_LASTING_PIVOT = 0.75


@dataclass(frozen=True)
class Blend:
    """The log odds are ``weight * the classifier's + rise(anomaly score) + offset``."""

    trust: float
    slope: float
    offset: float

    def weight(self, classifier_odds: Floats) -> Floats:
        """The factor on the classifier's odds. Its alarms count even if it knows few defects."""
        return np.where(classifier_odds > 0, max(self.trust, _LEAST_TRUST_IN_ALARMS), self.trust)

    def rise(self, anomalies: Floats) -> Floats:
        # The square outgrows any assurance of a classifier that has never met such a thing.
        blatancy: Floats = np.maximum(anomalies - _BLATANT, 0) ** 2
        return self.slope * anomalies + self.trust * blatancy

    def odds(self, classifier_odds: Floats, anomalies: Floats) -> Floats:
        return self.weight(classifier_odds) * classifier_odds + self.rise(anomalies) + self.offset


def fit_blend(anomalies: Floats, normal_count: int) -> Blend:
    """Fit the blend to the anomaly scores of the training bags that are not normal, if any.

    The detector never saw those, so their mean tells how well it separates them from the normal.
    """
    count = len(anomalies)
    mean = (anomalies.sum() + _PRIOR_EXAMPLES * LIMIT) / (count + _PRIOR_EXAMPLES)
    separation = float(np.clip(mean, 0, _MOST_SEPARATION))
    earned = (count / _PLENTY) ** 2 + (count / normal_count) ** 2
    needed = max(_FEWEST_TRUSTED, 4 * separation**3)
    trust = min(1, max(earned, (count / needed) ** 4))
    prior = float(np.clip(np.log(max(count, 1e-9) / normal_count), _LEAST_PRIOR_ODDS, 0))
    # What the classifier is not trusted with goes to the likelihood ratio of two unit Gaussians.
    slope, offset = (1 - trust) * separation, (1 - trust) * (prior - separation**2 / 2)
    # The detector keeps some weight beside a trusted classifier, for defects that training lacked.
    worth = min(separation, LIMIT)
    lasting = _LASTING_SLOPE * trust * worth / LIMIT
    return Blend(float(trust), slope + lasting, offset - lasting * _LASTING_PIVOT * worth)
