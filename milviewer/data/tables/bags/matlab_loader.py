"""Takes the bags' variables out of a MATLAB file, in a process of its own.

SciPy's reader crashes the interpreter on some damaged files, and that must not close the window.
The file comes on stdin. An .npz goes to stdout: the variables, or one called "fault".
"""

import io
import math
import sys
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse
from numpy.typing import NDArray

from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import listed
from milviewer.data.tables.columns import BAG_WORDS, LABEL_WORDS, heading_key

MAX_VALUES = 250_000_000

_VARIABLES = {
    "features": ("features", "instances", "x", "data"),
    "bag_ids": BAG_WORDS,
    "labels": (*LABEL_WORDS, "y"),
}


def _load(content: bytes) -> dict[str, NDArray[Any]]:
    shapes, objects = _contents(content)
    chosen = _choose([*objects, *shapes])
    if unreadable := [name for name in chosen.values() if name not in shapes]:
        raise MilviewerError(
            f"holds {listed(unreadable)} as a string, categorical or table, which only MATLAB "
            "reads. Convert it with cellstr or table2array."
        )
    if any(math.prod(shapes[name]) > MAX_VALUES for name in chosen.values()):
        raise MilviewerError(
            f"holds more than {MAX_VALUES // 10**6} million values, the limit. "
            "Use fewer instances or features."
        )
    loaded = scipy.io.loadmat(io.BytesIO(content), variable_names=list(chosen.values()))
    arrays = {role: _dense(loaded[name]) for role, name in chosen.items()}
    if arrays["features"].dtype.kind not in "biuf":
        raise MilviewerError(
            f"holds no matrix of numbers in {chosen['features']}. Give it a row for each instance."
        )
    return {role: array if role == "features" else _texts(array) for role, array in arrays.items()}


def _contents(content: bytes) -> tuple[dict[str, tuple[int, ...]], list[str]]:
    """The shape of each array, and the names of the objects, which have none."""
    parts = [("", io.BytesIO(content))]
    if scipy.io.matlab.matfile_version(io.BytesIO(content))[0] == 1:
        parts = scipy.io.matlab.varmats_from_mat(io.BytesIO(content))
    shapes: dict[str, tuple[int, ...]] = {}
    objects = []
    for name, part in parts:
        # SciPy calls every object "None", and its whosmat fails on them.
        if name == "None":
            objects.append(scipy.io.loadmat(part)[name][0][0].decode())
        else:
            shapes |= {name: shape for name, shape, _ in scipy.io.whosmat(part)}
    return shapes, objects


def _choose(names: list[str]) -> dict[str, str]:
    by_word = {heading_key(name): name for name in names}
    chosen = {
        role: name
        for role, words in _VARIABLES.items()
        if (name := next((by_word[word] for word in words if word in by_word), None))
    }
    if not {"features", "bag_ids"} <= chosen.keys():
        raise MilviewerError(
            f"holds {listed(names) or 'no variables'}. Save the bags as the variables "
            "features, bag_ids and labels."
        )
    return chosen


def _dense(value: Any) -> NDArray[Any]:
    if scipy.sparse.issparse(value):
        # Indices out of range would be written through.
        value = value.tocsc()
        value.check_format(full_check=True)
        value = value.toarray()
    return np.asarray(value)


def _texts(values: NDArray[Any]) -> NDArray[np.str_]:
    # The items of a cell array are arrays themselves.
    texts = (" ".join(map(str, np.ravel(item).tolist())) for item in values.ravel())
    return np.array(["" if text == "nan" else text for text in texts], np.str_)


if __name__ == "__main__":
    try:
        variables: dict[str, Any] = _load(sys.stdin.buffer.read())
    except MilviewerError as error:
        variables = {"fault": np.array(str(error))}
    packed = io.BytesIO()
    np.savez(packed, **variables)
    sys.stdout.buffer.write(packed.getbuffer())
