"""The command line that both benchmarks share: it runs the chosen parts and prints their tables."""

import argparse
import os
import platform
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from benchmarks.places import CHECKOUT, STORE
from benchmarks.processor import processor
from benchmarks.tables import Table
from milviewer import __version__
from milviewer.workflow.pipeline.workers import ALL_CORES


@dataclass(frozen=True)
class Options:
    data: Path
    quick: bool


Part = Callable[[Options], Iterator[Table]]


def run(name: str, parts: Mapping[str, Part]) -> int:
    """The exit status is 1 if a part broke. A missed target is a result, not a failure."""
    chosen, options = _parse(name, parts)
    print(
        f"# {name.capitalize()} of milviewer {__version__}\n\n{platform.system()} on "
        f"{processor()}, {ALL_CORES.cores} cores, Python {platform.python_version()}.",
        flush=True,
    )
    if options.quick:
        print("\nA quick run on small inputs: its figures say nothing about the targets.")
    broken = []
    for part in chosen:
        started = time.perf_counter()
        try:
            for table in parts[part](options):
                print(f"\n{table}", flush=True)
        except Exception:  # noqa: BLE001 - the other parts are still worth their time
            traceback.print_exc()
            broken.append(part)
        print(f"[{part} took {time.perf_counter() - started:.0f} s]", file=sys.stderr)
    if broken:
        print(f"\n**These parts broke before they had measured everything: {', '.join(broken)}.**")
    return int(bool(broken))


def _parse(name: str, parts: Mapping[str, Part]) -> tuple[list[str], Options]:
    listed = "\n".join(f"  {key:12}{part.__doc__}" for key, part in parts.items())
    parser = argparse.ArgumentParser(
        f"python -m benchmarks.{name}",
        epilog=f"parts:\n{listed}\n\nPeers and generated inputs are kept in {STORE}.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", metavar="PART", nargs="*", help="default: all")
    parser.add_argument(
        "--data",
        metavar="DIR",
        type=Path,
        default=os.environ.get("MILVIEWER_DATA", CHECKOUT.parent / "shared" / "data"),
        help="the public datasets; default: MILVIEWER_DATA, or else ../shared/data",
    )
    parser.add_argument("--quick", action="store_true", help="small inputs, to see that it runs")
    line = parser.parse_intermixed_args()
    for unknown in sorted(set(line.parts) - parts.keys()):
        parser.error(f"there is no part {unknown}: use {', '.join(parts)}")
    return line.parts or list(parts), Options(line.data.resolve(), line.quick)
