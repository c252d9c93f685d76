"""The saved formats: each record's fields, and the attribute that holds each in memory.

The names here are the format, so code can be renamed freely: ``saved="attribute"`` follows it.
To add or drop a saved name, raise `FORMAT_VERSION` and add a migration.
"""

FORMAT_VERSION = 3


def _fields(*same: str, **renamed: str) -> dict[str, str]:
    return {name: name for name in same} | renamed


RECORDS: dict[str, dict[str, str]] = {
    # A .milmodel.
    "Model": _fields(
        "classes",
        "learner",
        "settings",
        "cluster_names",
        "extractor",
        "scale",
        "feature_names",
        "title",
        "crops",
        "locator",
    ),
    "PixelScale": _fields(
        "integer_black", "integer_white", "float_black", "float_white", "channels"
    ),
    "Channel": _fields("name", "colour", "levels"),
    "Levels": _fields("sample_type", "black", "white"),
    # Settings.
    "Settings": _fields("reading", "regions", "learning", "normal", "evaluation", "layout"),
    "ReadingSettings": _fields("channels", "slices", "brightness"),
    "LayoutSettings": _fields(
        "bag",
        "find_masks",
        "find_labels",
        "folder_conventions",
        "table_conventions",
        "combine_labels",
        "channel_files",
    ),
    "RegionSettings": _fields(
        "features", "segmentation", "regions", "detail", "backbone", "extraction"
    ),
    "LearningSettings": _fields(
        "clusters",
        "support",
        "pattern_length",
        "context",
        "classifier",
        "seed",
        "attention",
        "whole_bags",
    ),
    "NormalSettings": _fields("normal", "catch"),
    "EvaluationSettings": _fields("folds", "holdout", "repeats", "group_copies"),
    # The learner.
    "PatternModel": _fields("embedding", "classifier", "normal", familiarity="novelty"),
    "NormalClass": _fields("label", "detector", "typical", "spread", "blend", "threshold"),
    "Blend": _fields("trust", "slope", "offset"),
    "AnomalyDetector": _fields("centre", "axes", "discounts", "bank"),
    "Embedding": _fields(
        "clustering",
        "ignored_kinds",
        "prototypes",
        "patterns",
        "context_scaling",
        "attention",
        "whole_bags",
    ),
    "Attention": _fields("pulls", "sharpness", "losses"),
    "Clustering": _fields("scaling", "centres", "spreads"),
    "Scaling": _fields("centre", "spread", "whitening", "directional"),
    "IgnoredKinds": _fields(
        "centres", "count", "clusters_after_projection", "flags_wholly_ignored", traces="directions"
    ),
    "Prototypes": _fields("vectors", "classes", "clusters", "radii", "iterations", "saliences"),
    "Patterns": _fields("classes", "members", "inside", "outside"),
    "Classifier": _fields("features", "weights", "landmark_weights", baseline="intercept"),
    "Features": _fields("rates", "centre", "landmarks", "landmark_rate", "landmark_centre"),
    "NoveltyDetector": _fields("neighbours", known="references", limit="threshold"),
    "Locator": _fields("weights", "offsets", "floors", "marked", "reach", "enough_marks"),
    "MarkedInstances": _fields("vectors", "classes", "shows", "looks"),
    # A .milproject.
    "Project": _fields(
        "places", "digests", "settings", "edits", "checksum", "results", "history", "added_folders"
    ),
    "Place": _fields("absolute", "relative"),
    "Edits": _fields(
        "labels",
        "accepted",
        "excluded",
        "renamed",
        "added_classes",
        "named",
        "ignored",
        "kept",
        "switched_off",
        "marks",
        "added",
    ),
    "Addition": _fields("name", "digest", "channel_files", "case", "content"),
    "Mark": _fields("image", "x", "y", "kind"),
    "Kind": _fields("examples", "name"),
    "Example": _fields("image", "instance", "point"),
    "Results": _fields("learner", "evaluation"),
    "Evaluation": _fields(
        "classes", "labels", "groups", "cases", "folds", "noun", "normal", "notes", design="plan"
    ),
    "SplitPlan": _fields("splits", "method", "notes", "shared", "file"),
    "Fold": _fields("probabilities", "predicted", "baselines", "learner", "shown_by"),
    "Cases": _fields("leaders"),
    "History": _fields("names", "runs"),
    "Run": _fields(
        "number",
        "change",
        "settings",
        "corrections",
        "method",
        "unit",
        "classes",
        "images",
        "labels",
        "excluded",
        "groups",
        "leaders",
        "tested",
        "folds",
        "predicted",
    ),
    "Correction": _fields("action", "name", "key"),
}
"""By the name of the dataclass."""
