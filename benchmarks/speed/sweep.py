"""Every feature on inputs of several sizes and shapes, through each of the three interfaces."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.command import Options
from benchmarks.speed import tour
from benchmarks.speed.calls import time_calls
from benchmarks.speed.exploring import correct_all, explore
from benchmarks.speed.inputs import Pictures, drawn, in_cases, in_channels
from benchmarks.speed.isolation import command_seconds, empty_cache, in_new_process
from benchmarks.speed.records import smoothness, steps_table
from benchmarks.tables import Table, duration, side_by_side, targets

_LARGE = (6000, 4000)
_METHOD = (
    "Generated pictures of 256×192 in five classes, unless the heading says otherwise, from an "
    "empty cache. The large photos use DINOv2, and the others classic features."
)


def through_python(options: Options) -> Iterator[Table]:
    """each feature at each size, called from Python"""
    columns = {}
    for pictures in _inputs(options):
        with empty_cache() as scratch:
            columns[pictures.title] = in_new_process(time_calls, pictures, scratch)
    yield side_by_side(
        "Each feature, from Python",
        columns,
        f"{_METHOD} The first call that needs a library includes its import.",
    )


def through_commands(options: Options) -> Iterator[Table]:
    """each command at each size"""
    columns = {}
    for pictures in _inputs(options):
        with empty_cache() as scratch:
            commands = _commands(pictures, scratch).items()
            columns[pictures.title] = {
                name: duration(command_seconds(*arguments)) for name, arguments in commands
            }
    method = f"{_METHOD} Each is a whole process. Those after `train` find the regions cached."
    yield side_by_side("Each command", columns, method)


def through_window(options: Options) -> Iterator[Table]:
    """each feature at each size in the window, with stalls and frames"""
    records = {}
    for pictures in _inputs(options):
        with empty_cache() as scratch:
            records[pictures.title] = in_new_process(tour.tour, *every_leg(pictures, scratch))
    yield steps_table("Each feature, in the window", records, _METHOD)
    rows = [row for title, record in records.items() for row in smoothness(title, record)]
    yield targets("Each feature, in the window: targets", rows)


def every_leg(pictures: Pictures, scratch: Path) -> tuple[tour.Leg, ...]:
    return (
        partial(tour.open_folder, pictures),
        tour.browse,
        partial(explore, scratch),
        partial(tour.save_and_open, scratch),
        partial(tour.classify, pictures.examples(3), pictures.one_class),
        partial(tour.teach_by_marks, pictures.marks(scratch / "marks.csv")),
        partial(tour.correct, 1),
        correct_all,
        tour.cancel,
    )


def _inputs(options: Options) -> Iterator[Pictures]:
    counts, large, classes = ((100,), 6, 20) if options.quick else ((100, 1000, 20_000), 40, 100)
    for count in counts:
        yield Pictures(f"{count:,} images", drawn(count), "classic")
    yield Pictures(f"{large} of 24 megapixels", drawn(large, 2, _LARGE), "dinov2")
    count = classes * (3 if options.quick else 20)
    yield Pictures(f"{count:,} in {classes} classes", drawn(count, classes), "classic")
    for count in counts[:2]:
        yield Pictures(f"{count:,} of four channels", in_channels(count), "classic")
        yield Pictures(f"{count:,} of one class", drawn(count, 1), "classic")
        yield Pictures(f"{count:,} in cases", in_cases(count), "classic", "group")


def _commands(pictures: Pictures, scratch: Path) -> dict[str, tuple[str | Path, ...]]:
    data = (pictures.folder, *(f"--set={key}={value}" for key, value in pictures.settings.items()))
    model, marks = scratch / "saved.milmodel", pictures.marks(scratch / "marks.csv")
    some = ("classify", model, *pictures.examples(20))
    return {
        "check": ("check", pictures.folder),
        "train, and save the model": ("train", *data, "-o", model),
        "train --marks": ("train", *data, "--marks", marks, "-o", scratch / "marked.milmodel"),
        "evaluate": ("evaluate", *data),
        "evaluate --report": ("evaluate", *data, "--report", scratch / "report.html"),
        "evaluate --figure": ("evaluate", *data, "--figure", scratch / "figure.png"),
        "classify one picture": ("classify", model, *pictures.examples(1)),
        "classify one class's folder": ("classify", model, pictures.one_class),
        "classify --overlays, 20 pictures": (*some, "--overlays", scratch / "overlays"),
        "classify --masks, 20 pictures": (*some, "--masks", scratch / "masks"),
    }
