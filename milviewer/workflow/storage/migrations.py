"""Bringing an older file's content up to the present format, with its meaning unchanged.

A migration changes the JSON tree in place. An array in it is its member's name, or else an array.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from milviewer.workflow.storage.archive import Archive


def migrate(archive: Archive) -> None:
    for version in range(archive.version, len(_MIGRATIONS) + 1):
        _MIGRATIONS[version](archive)


def _from_format_1(archive: Archive) -> None:
    content: dict[str, Any] = archive.content
    # Format 1 knew no conventions, and made a class of whatever a cell held.
    content["settings"]["layout"] = {
        "bag": "picture",
        "find_masks": False,
        "find_labels": False,
        "folder_conventions": False,
        "table_conventions": False,
        "combine_labels": True,
        "channel_files": False,
    }
    content["settings"]["reading"] = {"channels": "first", "slices": "first", "brightness": "bits"}
    content["settings"]["normal"] = {"normal": "none", "catch": None}
    if archive.kind == "model":
        content["scale"]["channels"] = []
        content["locator"] = None
    if archive.kind == "project":
        content["edits"]["accepted"] = {}
        content["edits"]["marks"] = []
        # `format_1_results` checks them, by the fingerprints that stay under "learned".
        content["results"], content["checksum"] = content["learned"], ""
        if evaluation := content["results"]["evaluation"]:
            evaluation["normal"] = None
            evaluation["cases"] = {"leaders": np.arange(len(archive.array(evaluation["labels"])))}
            for fold, (_, test) in zip(
                evaluation["folds"], evaluation["design"]["splits"], strict=True
            ):
                fold["shown_by"] = test
                fold["predicted"] = archive.array(fold["probabilities"]).argmax(axis=-1)
    content["settings"]["regions"] |= {"backbone": "small", "extraction": "original"}
    content["settings"]["learning"] |= {"attention": False, "whole_bags": False}
    for learner in _learners(content):
        learner["normal"] = None
        learner["embedding"] |= {"attention": None, "whole_bags": False}
        prototypes = learner["embedding"]["prototypes"]
        prototypes["saliences"] = np.ones_like(archive.array(prototypes["radii"]))
        if ignored := learner["embedding"]["ignored_kinds"]:
            ignored["clusters_after_projection"] = True


def _from_format_2(archive: Archive) -> None:
    content: dict[str, Any] = archive.content
    if archive.kind == "project":
        content["history"] = {"names": [], "runs": []}  # `open_project` adds the saved run.
        content["edits"]["added"], content["added_folders"] = [], {}
        content["edits"]["kept"] = []
    elif locator := content["locator"]:
        locator["enough_marks"] = 1
    for learner in _learners(content):
        if ignored := learner["embedding"]["ignored_kinds"]:
            ignored["flags_wholly_ignored"] = False


def _learners(content: dict[str, Any]) -> list[dict[str, Any]]:
    """A model's learner, or those of a project and its folds."""
    results = content.get("results", content)
    folds = (results.get("evaluation") or {}).get("folds", [])
    return [holder["learner"] for holder in (results, *folds) if holder["learner"]]


_MIGRATIONS: dict[int, Callable[[Archive], None]] = {1: _from_format_1, 2: _from_format_2}
"""By the format that each starts from."""
