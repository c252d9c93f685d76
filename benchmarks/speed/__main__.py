"""``python -m benchmarks.speed [PART]...``"""

import os
import sys

from benchmarks.command import Part, run
from benchmarks.speed import corel, everyday, launch, learner, photos, scale, sweep, vectors

PARTS: dict[str, Part] = {
    "photos": photos.to_a_model,
    "corel": corel.fit_and_predict,
    "learner": learner.beside_abmil,
    "launch": launch.starting_up,
    "everyday": everyday.in_the_window,
    "python": sweep.through_python,
    "commands": sweep.through_commands,
    "window": sweep.through_window,
    "scale": scale.many_images,
    "vectors": vectors.many_vectors,
    "large-bags": vectors.large_bags,
    "mining": vectors.low_support,
}

if __name__ == "__main__":
    # These hold OpenBLAS to slower kernels. All that is timed, on both sides, runs in a child.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    # With it, every start would compile each module again, as no user's does.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.exit(run("speed", PARTS))
