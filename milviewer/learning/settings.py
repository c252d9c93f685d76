"""The settings that decide what is learned from the bags."""

from dataclasses import dataclass

from milviewer.core.options import Checked, option


@dataclass(frozen=True)
class LearningSettings(Checked):
    clusters: int | None = option(
        None, int, "Clusters", "How many clusters the regions form.", bounds=(2, 2000)
    )
    support: float | None = option(
        None,
        float,
        "Rarest pattern",
        "The smallest share of a class's images that a pattern must occur in.",
        bounds=(0.0, 1.0),
    )
    pattern_length: int = option(
        3, int, "Longest pattern", "How many clusters one pattern can join.", bounds=(1, 6)
    )
    context: bool = option(
        True,
        bool,
        "Use the whole picture too",
        "Adds the picture as a whole to the patterns.",
    )
    classifier: str = option(
        "ridge",
        str,
        "Classifier",
        "The linear classifier that weighs the patterns.",
        choices=(("ridge", "Ridge"), ("logistic", "Logistic regression"), ("svm", "Linear SVM")),
    )
    seed: int = option(
        0, int, "Random seed", "The same seed gives the same result.", bounds=(0, 2**31 - 1)
    )
    attention: bool = option(
        True,
        bool,
        "Learn where to look",
        "Learns which of DINOv2's regions matter. "
        "Turn this and the whole picture off for the paper's method alone.",
    )
    whole_bags: bool = option(
        True,
        bool,
        "Seek prototypes in whole pictures",
        "Lets Algorithm 1 pick any region of a picture. Off keeps it to one cluster.",
    )
