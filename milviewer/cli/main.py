"""The entry point: runs a command, and turns a user's mistake into one line."""

import argparse
import difflib
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from milviewer.cli.arguments import COMMANDS, UsageError, parse, settings_of
from milviewer.cli.text import printable
from milviewer.core.errors import MilviewerError
from milviewer.workflow.settings import Settings

_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main(arguments: Sequence[str] | None = None) -> int:
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:  # It was closed before the start.
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8", errors="replace"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        return _run(sys.argv[1:] if arguments is None else arguments)
    except BrokenPipeError:
        return _PIPE_CLOSED  # The reader has gone, as head does.
    finally:
        _drop_unwritable()


def _drop_unwritable() -> None:
    """Otherwise Python would complain again as it flushes at exit."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _run(arguments: Sequence[str]) -> int:
    try:
        line = parse(arguments)
        if line.command == "window":
            return _open_window(line)
        from milviewer.cli import commands

        commands.run(line)
        sys.stdout.flush()
        return 0
    except MilviewerError as error:
        message, status = str(error), 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        message, status = "Stopped.", _INTERRUPTED
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = f"{error.filename or 'the output'}: {error.strerror or error}"
        message, status = f"Cannot use {cause}. Check it and try again.", 1
    except MemoryError:
        message, status = "Out of memory: use fewer images, or --jobs 1.", 1
    print(f"milviewer: {printable(message)}", file=sys.stderr)
    return status


def _open_window(line: argparse.Namespace) -> int:
    if line.path is not None and not line.path.exists():
        close = difflib.get_close_matches(str(line.path), COMMANDS, n=1)
        remedy = f"did you mean the command {close[0]}?" if close else "check the path."
        raise MilviewerError(f"There is nothing at {line.path}: {remedy}")
    settings = settings_of(line)
    Settings().changed(settings)
    from milviewer.gui.app.launch import launch

    return launch(line.path, line.labels, line.demo, settings, line.jobs)
