"""``python -m benchmarks.accuracy [PART]...``"""

import sys

from benchmarks.accuracy import (
    backbone,
    bags,
    cases,
    copies,
    detail,
    images,
    learning,
    maps,
    mark,
    normal,
    pointing,
    trust,
)
from benchmarks.command import Part, run

PARTS: dict[str, Part] = {
    "images": images.accuracy,
    "steps": learning.steps_left_out,
    "algorithm": learning.algorithm_1,
    "steadiness": learning.steadiness,
    "stricter": images.without_near_copies,
    "share": images.share,
    "calibration": images.calibration,
    "pointing": pointing.pointing,
    "maps": maps.maps,
    "marks": maps.marks,
    "normal": normal.normal_class,
    "catch": normal.catch,
    "cases": cases.cases,
    "bags": bags.accuracy,
    "rare": trust.rare_class,
    "unfamiliar": trust.unfamiliar,
    "copies": copies.near_copies,
    "augmented": copies.augmented,
    "flipped": trust.flipped_labels,
    "mark": mark.stamped_mark,
    "detail": detail.small_marks,
    "backbone": backbone.agreement,
}

if __name__ == "__main__":
    sys.exit(run("accuracy", PARTS))
