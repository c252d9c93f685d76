"""The entry points: each runs a command, and turns a user's mistake into one line."""

import argparse
import difflib
import io
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from milviewer.cli.arguments import COMMANDS, UsageError, parse, settings_of
from milviewer.cli.text import printable, say
from milviewer.core.errors import MilviewerError, import_remedy
from milviewer.workflow.settings import Settings

_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main(arguments: Sequence[str] | None = None) -> int:
    """``milviewer``."""
    return _main(arguments, _complain)


def window_main(arguments: Sequence[str] | None = None) -> int:
    """``milviewer-window``, which starts from an icon: it has no console to show an error in."""
    from milviewer.gui.app.launch import show_start_error

    def complain(message: str) -> None:
        _complain(message)
        show_start_error(message)

    try:
        return _main(arguments, complain)
    except Exception as error:
        show_start_error(f"milviewer could not start. {type(error).__name__}: {error}")
        raise


def _complain(message: str) -> None:
    say(f"milviewer: {printable(message)}", sys.stderr)


def _main(arguments: Sequence[str] | None, complain: Callable[[str], None]) -> int:
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:  # It was closed, or there is no console.
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8", errors="replace"))  # noqa: SIM115
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        return _run(sys.argv[1:] if arguments is None else arguments, complain)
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


def _run(arguments: Sequence[str], complain: Callable[[str], None]) -> int:
    try:
        line = parse(arguments)
        if line.command == "window":
            return _open_window(line)
        from milviewer.cli import commands

        commands.run(line)
        return 0
    except MilviewerError as error:
        message, status = str(error), 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        message, status = "Stopped.", _INTERRUPTED
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = f"{error.filename or 'the output'}: {error.strerror or error}"
        held = ", close it in any other program," * isinstance(error, PermissionError)
        message, status = f"Cannot use {cause}. Check it{held} and try again.", 1
    except MemoryError:
        message, status = "Out of memory: use fewer images, or --jobs 1.", 1
    except ImportError as error:
        message, status = import_remedy(error), 1
    complain(message)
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
