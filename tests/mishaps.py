"""Fixtures for a full disk, a killed process and a file that is held open."""

import errno
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from milviewer.core import files


@pytest.fixture
def full_disk():
    """Makes the system refuse to let any file grow past a size."""
    resource = pytest.importorskip("resource")

    @contextmanager
    def limited(size):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limited


@pytest.fixture
def killed_midway():
    """Runs a script that writes to ``target``, and kills it when it calls ``midway()``."""

    def run(script, target):
        preface = (
            "import pathlib, sys\n"
            "target = pathlib.Path(sys.argv[1])\n"
            "def midway(): print('midway', flush=True), input()\n"
        )
        command = [sys.executable, "-c", preface + script, str(target)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdout.readline().strip() == b"midway"
            process.kill()
            process.wait()
        (draft,) = (path for path in target.parent.iterdir() if path != target)
        assert draft.stat().st_size > 0

    return run


@pytest.fixture
def hold(monkeypatch):
    """Holds a file open, and returns what lets it go. Only Windows minds, so others imitate it."""
    held, replace = {}, Path.replace

    def refusing(draft, target):
        if target in held and not held[target].closed:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(draft, target)

    def hold(path):
        held[path.resolve()] = file = stack.enter_context(path.open("rb"))
        return file.close

    monkeypatch.setattr(files, "sleep", lambda _: None)
    if sys.platform != "win32":
        monkeypatch.setattr(Path, "replace", refusing)
    with ExitStack() as stack:
        yield hold
