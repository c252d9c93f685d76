"""Working in the window on 1,000 real photos, with default settings."""

from collections.abc import Iterator
from functools import partial

from benchmarks.command import Options
from benchmarks.speed import tour
from benchmarks.speed.exploring import explore
from benchmarks.speed.inputs import real_photos
from benchmarks.speed.isolation import empty_cache, in_new_process
from benchmarks.speed.records import smoothness, steps_table
from benchmarks.tables import Table, at_most, duration, noted, targets


def in_the_window(options: Options) -> Iterator[Table]:
    """a first model, new fits, a folder seen before, a dropped photo, stalls and Cancel"""
    photos, unseen = real_photos(options)
    with empty_cache():
        early = in_new_process(tour.tour, partial(tour.first_model, photos))
    with empty_cache() as scratch:
        first = in_new_process(
            tour.tour,
            partial(tour.open_folder, photos),
            partial(tour.classify, unseen, photos.one_class),
            tour.browse,
            partial(explore, scratch),
            partial(tour.save_and_open, scratch),
            partial(tour.correct, 1 if options.quick else 3),
            tour.cancel,
        )
        again = in_new_process(tour.tour, partial(tour.open_folder, photos, scroll=False))
    records = {"empty cache": first, "seen before": again}
    yield steps_table(f"{photos.title} in the window", records, "DINOv2, each in a new process.")
    reopening = sum(map(again.typical, tour.TO_MODEL))
    yield targets(
        f"{photos.title} in the window: targets",
        [
            at_most(tour.FIRST_MODEL, early.typical(tour.FIRST_MODEL), 15, duration),
            at_most(tour.NEW_LABEL, first.typical(tour.NEW_LABEL), 1.5, duration),
            at_most(tour.NEW_SETTING, first.typical(tour.NEW_SETTING), 1.5, duration),
            at_most("a folder seen before, to a trained model", reopening, 3, duration),
            at_most(tour.DROP, first.typical(tour.DROP), 0.3, duration),
            at_most(tour.MAP, first.typical(tour.MAP), 1 - 0.3, duration),
            noted(
                f"the slowest of the {len(unseen)} drops", max(first.seconds[tour.DROP]), duration
            ),
            *(row for name, record in records.items() for row in smoothness(name, record)),
        ],
    )
