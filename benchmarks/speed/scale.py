"""Very many images in the window, from the folder scan to the confusion matrix."""

from collections.abc import Iterator

from benchmarks.command import Options
from benchmarks.speed import tour
from benchmarks.speed.growth import METHOD, Cost, growth, sizes
from benchmarks.speed.inputs import Pictures, drawn
from benchmarks.speed.isolation import empty_cache, in_new_process
from benchmarks.speed.records import smoothness, steps_table
from benchmarks.speed.sweep import every_leg
from benchmarks.tables import Table, targets


def many_images(options: Options) -> Iterator[Table]:
    """10,000 and 100,000 images in the window, with peak memory"""
    costs, rows = {}, []
    for count in sizes(options):
        pictures = Pictures(f"{count:,} images", drawn(count), "classic")
        with empty_cache() as scratch:
            record = in_new_process(tour.tour, *every_leg(pictures, scratch))
        costs[count] = Cost(sum(map(record.typical, tour.TO_CONFUSION)), record.peak_memory)
        rows += smoothness(pictures.title, record)
        method = "Generated pictures of 256×192 in five classes, classic features, an empty cache."
        yield steps_table(f"{pictures.title} in the window", {"time": record}, method)
    yield targets(
        "Scale, in the window: targets",
        growth(costs, "images, folder scan to confusion matrix") + rows,
        METHOD,
    )
