"""The note above each subset of images, and the placeholder of an empty one."""

from milviewer.gui.pages.images.browsing import Arrangement, Subset

NOTES = {
    Subset.MISJUDGED: "A model that never saw these gave them another class. Click to see why.",
    Subset.SUSPECTS: "A model that never saw these is sure of another class. Check them by eye.",
    Subset.UNLABELLED: "These have no class yet. Check the least sure, then accept the rest.",
    Subset.EXCLUDED: "These are left out of learning and testing.",
    Subset.COPIES: "Copies and near-copies, group by group. A test never splits a group.",
    Subset.CONFLICTS: "Groups of copies whose labels disagree. Relabel or exclude the odd ones.",
}

BAG_NOTE = "Each bag has a row for each instance and a column for each feature: orange is high."

_NONE = {
    Subset.ALL: "There is nothing here.",
    Subset.MISJUDGED: "Nothing was misjudged.",
    Subset.SUSPECTS: "No label is in doubt.",
    Subset.UNLABELLED: "Everything has a class.",
    Subset.EXCLUDED: "Nothing is excluded.",
    Subset.COPIES: "No copies were found.",
    Subset.CONFLICTS: "No copies have conflicting labels.",
    Subset.CLUSTER: "Nothing has a region of this cluster.",
    Subset.PATTERN: "This pattern is found in full nowhere.",
}


def why_empty(shown: Arrangement) -> str:
    query = shown.query
    if (
        query.view not in shown.counts
        and query.cluster is None
        and not (query.view is Subset.PATTERN and query.prototypes)
    ):
        return shown.data.study.obstacle or "These will appear once learning has come that far."
    if query.label is not None or query.words.strip():
        return "Nothing fits all of these filters."
    return _NONE[query.view]
