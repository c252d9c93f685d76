"""The sentence above each view, and the one that stands in for an empty one."""

from milviewer.gui.pages.images.browsing import Arrangement, View

NOTES = {
    View.MISJUDGED: "A model that never saw these gave them another class. Select one to see why.",
    View.SUSPECTS: "The labels that the model doubts most, worst first. Check them from the top.",
    View.UNLABELLED: "These have no class yet. Check the least sure, then accept the rest.",
    View.EXCLUDED: "These are left out of learning and testing.",
    View.COPIES: "Copies and near-copies, group by group. A test never splits a group.",
    View.CONFLICTS: "Groups of copies whose labels disagree. Relabel or exclude the odd ones.",
}

BAG_NOTE = "Each bag has a row for each instance and a column for each feature: orange is high."

_NONE = {
    View.ALL: "There is nothing here.",
    View.MISJUDGED: "Nothing was misjudged.",
    View.SUSPECTS: "No label is in doubt.",
    View.UNLABELLED: "Everything has a class.",
    View.EXCLUDED: "Nothing is excluded.",
    View.COPIES: "No copies were found.",
    View.CONFLICTS: "No copies have conflicting labels.",
    View.CLUSTER: "Nothing has a region of this cluster.",
    View.PATTERN: "This pattern is found in full nowhere.",
}


def why_empty(shown: Arrangement) -> str:
    query = shown.query
    if (
        query.view not in shown.counts
        and query.cluster is None
        and not (query.view is View.PATTERN and query.prototypes)
    ):
        return shown.shelf.study.obstacle or "These will appear once learning has come that far."
    if query.label is not None or query.words.strip():
        return "Nothing fits all of these filters."
    return _NONE[query.view]
