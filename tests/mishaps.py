"""Fixtures for a full disk and a killed process."""

import subprocess
import sys
from contextlib import contextmanager

import pytest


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
