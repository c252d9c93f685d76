import numpy as np
import pytest
from PIL import Image
from skimage import data


@pytest.fixture(scope="session")
def photo():
    return data.coffee()


@pytest.fixture(scope="session")
def scenes():
    """Makes unrelated pictures that are detailed all over."""

    def make(count, seed=0, side=96):
        random = np.random.default_rng(seed)
        noise = random.integers(40, 216, (count, side // 4, side // 4, 3), dtype=np.uint8)
        return [np.array(Image.fromarray(n).resize((side, side), Image.BICUBIC)) for n in noise]

    return make
