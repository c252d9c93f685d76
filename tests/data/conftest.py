import subprocess
import sys
from contextlib import contextmanager

import pytest


@pytest.fixture
def folder_of(tmp_path):
    """Makes a folder of empty files: scanning opens none."""

    def make(*names):
        root = tmp_path / "images"
        root.mkdir(exist_ok=True)
        for name in names:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).touch()
        return root

    return make


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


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
