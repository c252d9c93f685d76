"""A job's progress as a bar on a terminal's standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from milviewer.core.progress import Progress, Status


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if sys.stderr.isatty():
        from tqdm import tqdm

        bar = tqdm(leave=False, dynamic_ncols=True, bar_format="{desc}", mininterval=0)

        def show(status: Status) -> None:
            if status.done == 0:
                counted = "{desc} {n_fmt} of {total_fmt} |{bar}| {remaining} left"
                bar.bar_format = counted if status.total else "{desc}"
                bar.set_description_str(status.stage, refresh=False)
                bar.reset(status.total)
            bar.update(status.done - bar.n)

        progress, close = Progress(show), bar.close
    else:
        progress, close = Progress(), None
    try:
        yield progress
    finally:
        progress.cancel()  # After Ctrl-C or an error, this stops the threads still at work.
        if close is not None:
            close()
