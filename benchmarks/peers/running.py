"""Installs each peer on first use, and runs its script."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from benchmarks.places import CHECKOUT, STORE, kept
from milviewer.core.arrays import Ints
from milviewer.workflow.evaluation.splits import Split

Arrays = dict[str, NDArray[Any]]

_SKLEARN = "scikit-learn==1.9.1"


@dataclass(frozen=True)
class Peer:
    name: str
    """That of its script, and of its environment."""
    installs: tuple[tuple[str, ...], ...]
    """The arguments of each ``pip install``."""

    def run(self, **job: object) -> Arrays:
        """What its script makes of the job, with the ``seconds`` that took after its imports."""
        with tempfile.TemporaryDirectory() as scratch:
            return _arrays(self._run_into(Path(scratch), _as_json(job)))

    def recall(self, **job: object) -> Arrays:
        """Like `run`, but an earlier answer to the same job will do. Not for timings."""
        text, script = _as_json(job), Path(__file__).with_name(f"{self.name}.py").read_text()
        name = f"answers/{self.name}-{xxhash.xxh3_64_hexdigest(f'{self}{script}{text}'.encode())}"
        return _arrays(kept(name, lambda folder: self._run_into(folder, text)))

    def _run_into(self, folder: Path, job: str) -> Path:
        (folder / "job.json").write_text(job, encoding="utf-8")
        script = f"benchmarks.peers.{self.name}"
        _call(self._python(), "-m", script, folder / "job.json", folder / "result.npz")
        return folder

    def _python(self) -> Path:
        # Not `kept`: an environment cannot be moved once it is made.
        home = STORE / "environments" / self.name
        python = home / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
        record = home / "installed.txt"
        if not record.is_file() or record.read_text() != str(self):
            print(f"Installing {self.name} in {home}, once.", file=sys.stderr)
            _call(sys.executable, "-m", "venv", home)
            for arguments in self.installs:
                _call(python, "-m", "pip", "install", *arguments)
            record.write_text(str(self))
        return python


ORANGE = Peer("orange", (("Orange3==3.40.0", "Orange3-ImageAnalytics==0.13.0", "PyQt5", _SKLEARN),))
PROBE = Peer("probe", (("torch==2.13.0", "transformers==5.27.1", "pillow", _SKLEARN),))
# mil asks for TensorFlow, which its MILES does not use.
MILES = Peer("miles", ((_SKLEARN,), ("--no-deps", "mil==1.0.5")))


def mean_accuracy(
    answer: Arrays, labels: Ints, splits: Sequence[Split], method: str = "predicted"
) -> float:
    """A peer's accuracy over the test sides of the splits that it was given."""
    hits = [answer[f"{method}{n}"] == labels[test] for n, (_, test) in enumerate(splits)]
    return float(np.concatenate(hits).mean())


def _as_json(job: dict[str, object]) -> str:
    return json.dumps(job, default=lambda v: v.tolist() if isinstance(v, np.ndarray) else str(v))


def _arrays(folder: Path) -> Arrays:
    with np.load(folder / "result.npz") as arrays:
        return dict(arrays)


def _call(*command: str | Path) -> None:
    # Importing the window sets QT_API to a binding that Orange's environment lacks.
    variables = {name: value for name, value in os.environ.items() if name != "QT_API"}
    done = subprocess.run(command, cwd=CHECKOUT, env=variables, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
