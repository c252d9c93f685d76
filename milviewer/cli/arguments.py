"""The commands and their options. Nothing heavy is imported, so that --help is instant."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from milviewer import __version__
from milviewer.cli.wildcards import expanded
from milviewer.core.errors import MilviewerError
from milviewer.core.options import AUTO
from milviewer.workflow.settings import OPTIONS

# Each command's summary, and an example.
COMMANDS = {
    "demo": ("write the demo dataset as class folders", "milviewer demo pictures/"),
    "check": ("count the images and list what is skipped", "milviewer check beans/"),
    "train": ("learn a model and save it", "milviewer train beans/ -o beans.milmodel"),
    "evaluate": ("score the method on unseen images", "milviewer evaluate beans/ --folds 5"),
    "classify": (
        "give new images a class",
        "milviewer classify beans.milmodel new/ -o answers.csv --overlays evidence/",
    ),
    "cache": ("show or clear the cache of regions", "milviewer cache --clear"),
}
_INPUTS = ("path", "paths", "data", "model", "labels", "test", "splits", "marks", "weights")
_SHORTHANDS = ("features", "seed", "folds", "holdout", "repeats")


class UsageError(MilviewerError):
    """The command line itself is wrong."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, name: str, description: str, epilog: str) -> None:
        super().__init__(
            name, None, description, epilog, formatter_class=argparse.RawDescriptionHelpFormatter
        )

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[:1].upper()}{message[1:]}: see {self.prog} --help.")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """The parsed line. Its ``command`` is one of `COMMANDS`, or "window"."""
    if arguments and arguments[0] in COMMANDS:
        parser = _command_parser(arguments[0])
        parser.set_defaults(command=arguments[0])
        return _with_wildcards_expanded(parser.parse_intermixed_args(arguments[1:]))
    return _with_wildcards_expanded(_window_parser().parse_args(arguments))


def settings_of(line: argparse.Namespace) -> dict[str, object]:
    """The settings that a command line asks for, by key."""
    values: dict[str, object] = {}
    for pair in line.set:
        key, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(f"--set {pair} has no value: write --set KEY=VALUE.")
        values[key.strip().replace("-", "_")] = value
    given = {key: getattr(line, key, None) for key in _SHORTHANDS}
    return values | {key: value for key, value in given.items() if value is not None}


def _with_wildcards_expanded(line: argparse.Namespace) -> argparse.Namespace:
    for name in _INPUTS:
        given = getattr(line, name, None)
        if isinstance(given, list):
            setattr(line, name, [path for pattern in given for path in expanded(pattern)])
        elif given is not None:
            first, *others = expanded(given)
            if others:
                raise UsageError(f"{given} matches {len(others) + 1:,} paths: name one of them.")
            setattr(line, name, first)
    return line


def _window_parser() -> _Parser:
    commands = "\n".join(f"  {name:10}{summary}" for name, (summary, _) in COMMANDS.items())
    parser = _Parser(
        "milviewer",
        "Learn image classes from folders, and see which regions made the model decide.\n"
        "With no command, opens the window.",
        f"commands, each with its own --help:\n{commands}\n\nexample:\n  milviewer beans/",
    )
    parser.set_defaults(command="window")
    what = parser.add_mutually_exclusive_group()
    what.add_argument(
        "path", metavar="PATH", nargs="?", type=Path, help="a folder, bag table, project or model"
    )
    what.add_argument("--demo", action="store_true", help="open the demo")
    _add_labels(parser)
    _add_settings(parser)
    _add_jobs(parser)
    parser.add_argument("--version", action="version", version=f"milviewer {__version__}")
    return parser


def _command_parser(command: str) -> _Parser:
    summary, example = COMMANDS[command]
    settings = _settings_help() if command in ("check", "train", "evaluate") else ""
    parser = _Parser(
        f"milviewer {command}", f"{summary.capitalize()}.", f"{settings}example:\n  {example}"
    )
    add = parser.add_argument
    if command in ("check", "train", "evaluate"):
        add("data", metavar="DATA", type=Path, help="an image folder, a bag table or a project")
        _add_labels(parser)
    match command:
        case "demo":
            add("folder", metavar="DIR", type=Path, help="a new or empty folder")
            add("--seed", metavar="N", type=int, default=0, help="gives other pictures")
        case "train":
            add("-o", "--output", metavar="M.milmodel", type=Path, required=True, help="the model")
            add("--crops", action="store_true", help="include crops of the training pictures")
        case "evaluate":
            way = parser.add_mutually_exclusive_group().add_argument
            way("--folds", metavar="K", help="cross-validate in K folds (default: 5)")
            way("--holdout", metavar="SHARE", help="test on this share of the images, as in 0.3")
            way("--test", metavar="DATA", type=Path, help="test on a second folder or table")
            way("--splits", metavar="FILE.csv", type=Path, help="use the fixed splits in a file")
            add("--repeats", metavar="R", help="split anew this many times")
            add("--report", metavar="FILE.html", type=Path, help="also write a report to share")
            add("--figure", metavar="FILE", type=Path, help="also draw a figure, as PNG or SVG")
        case "classify":
            add("model", metavar="M.milmodel", type=Path, help="a saved model")
            add("paths", metavar="PATH", type=Path, nargs="+", help="images, folders or bag tables")
            add("-o", "--output", metavar="FILE.csv", type=Path, help="default: standard output")
            add("--overlays", metavar="DIR", type=Path, help="save each image with its evidence")
            add("--masks", metavar="DIR", type=Path, help="save a mask of where each class shows")
            add("--spots", metavar="FILE.csv", type=Path, help="list each place where it shows")
            add("--watch", action="store_true", help="go on with pictures as they arrive")
            add("--json", action="store_true", help="print a line of JSON for each row")
        case "cache":
            add("--clear", action="store_true", help="empty it; regions are found again as needed")
    if command in ("train", "evaluate"):
        add("--marks", metavar="FILE.csv", type=Path, help="clicks to learn from: path,x,y,kind")
        _add_settings(parser)
    if command == "check":
        _add_set(parser)
    if command in ("train", "evaluate", "classify"):
        add("--weights", metavar="FILE", type=Path, help="DINOv2's weights, if you are offline")
    if command in ("check", "evaluate"):
        add("--json", action="store_true", help="print JSON")
    if command not in ("demo", "cache"):
        _add_jobs(parser)
    return parser


def _add_labels(parser: _Parser) -> None:
    parser.add_argument(
        "--labels",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help="a table of file name, label and optional group; repeatable",
    )


def _add_jobs(parser: _Parser) -> None:
    parser.add_argument("--jobs", metavar="N", type=int, help="use at most N cores")


def _add_settings(parser: _Parser) -> None:
    parser.add_argument("--features", metavar="dinov2|classic", help="default: dinov2")
    parser.add_argument("--seed", metavar="N", help="default: 0")
    _add_set(parser)


def _add_set(parser: _Parser) -> None:
    parser.add_argument(
        "--set", metavar="KEY=VALUE", action="append", default=[], help="any setting; repeatable"
    )


def _settings_help() -> str:
    lines = [
        f"  {key:20}{described.label}: {described.allowed} "
        f"[{AUTO if described.default is None else str(described.default).lower()}]"
        for key, described in OPTIONS.items()
    ]
    return "\n".join(["settings [default]:", *lines, "\n"])
