"""Fills gaps in Wine. Windows Python imports this as it starts."""

import _winapi
import ntpath
import os
import time
from functools import partial

# Off screen, Qt finds no fonts of its own. Wine passes on no variable that begins with QT_.
os.environ.setdefault("QT_QPA_FONTDIR", "Z:/usr/share/fonts/truetype/dejavu")

# Wine lacks CopyFile2. Without it, shutil copies by hand.
del _winapi.CopyFile2

# Windows' clock ticks 64 times a second. Dask spins until it reads the same time five times.
time.time = partial(lambda now: now() // (1 / 64) / 64, time.time)


def _final_path(path, ask=ntpath._getfinalpathname):
    """Wine fails on a long path with "more data". On "not supported", realpath goes on."""
    try:
        return ask(path)
    except OSError as error:
        if error.winerror == 234:
            error.winerror = 50
        raise


ntpath._getfinalpathname = _final_path
