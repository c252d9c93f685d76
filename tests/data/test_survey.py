import os
import time
from contextlib import suppress
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
import xxhash

from milviewer.core.errors import Cancelled, UnreadableImage
from milviewer.core.progress import Progress
from milviewer.data.cache import Cache
from milviewer.data.images import image_files
from milviewer.data.images.depth import PixelScale
from milviewer.data.images.fitting import fit_reading
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.images.loading import load_image
from milviewer.data.images.settings import ReadingSettings
from milviewer.data.images.survey import survey

BY_BITS = ReadingSettings(brightness="bits")


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


def flat(path, value, dtype=np.uint16):
    samples = np.full((4, 4), value, dtype)
    if path.suffix == ".png":
        path.write_bytes(imagecodecs.png_encode(samples))
    else:
        tifffile.imwrite(path, samples)
    return path


def surveyed(paths, cache, progress=None):
    return survey([ImageFiles.of(path) for path in paths], BY_BITS, cache, progress)


def scale_of(found):
    return fit_reading(found.measures, BY_BITS).scale


def let_the_clock_tick():
    time.sleep(0.05)


@pytest.mark.parametrize("suffix", [".tif", ".png"])
def test_a_dim_image_stays_dimmer_than_a_bright_one(tmp_path, cache, suffix):
    paths = [flat(tmp_path / f"{value}{suffix}", value) for value in (250, 1000, 4000)]
    scale = scale_of(surveyed(paths, cache))
    assert [load_image(path, scale).max() for path in paths] == [16, 62, 249]


def test_floats_and_integers_each_get_a_scale(tmp_path, cache):
    paths = [flat(tmp_path / "a.tif", 900), flat(tmp_path / "b.tif", 0.5, np.float32)]
    assert scale_of(surveyed(paths, cache)) == PixelScale(0, 1023, 0, 1)
    assert scale_of(surveyed([flat(tmp_path / "c.tif", 9, np.uint8)], cache)) == PixelScale()


def test_digests_follow_content_and_keep_their_places(tmp_path, cache):
    for name, content in {"a": b"one", "b": b"II*\0 damaged", "c": b"one"}.items():
        (tmp_path / name).write_bytes(content)
    paths = [tmp_path / name for name in ("a", "absent", "b", "cache", "c")]
    a, absent, b, folder, c = surveyed(paths, cache).digests
    assert (absent, folder) == (None, None)
    assert a == c
    assert b not in (a, None)


def test_a_second_survey_reads_no_file(tmp_path, cache, monkeypatch):
    paths = [flat(tmp_path / f"{value}.tif", value) for value in (5, 3000)]
    let_the_clock_tick()
    first = surveyed(paths, cache)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", lambda *_, **__: pytest.fail("a file was read"))
        second = surveyed(paths, cache)
    assert (second.digests, scale_of(second)) == (first.digests, scale_of(first))


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps no time of last change")
def test_an_edit_is_noticed_even_with_size_and_date_kept(tmp_path, cache):
    path = flat(tmp_path / "a.tif", 100)
    let_the_clock_tick()
    first, state = surveyed([path], cache), path.stat()
    flat(path, 4000)
    os.utime(path, ns=(state.st_atime_ns, state.st_mtime_ns))
    second = surveyed([path], cache)
    assert second.digests != first.digests
    assert scale_of(second).integer_white == 4095


def test_a_survey_can_be_cancelled(tmp_path, cache):
    progress = Progress(lambda _: progress.cancel())
    with pytest.raises(Cancelled):
        surveyed([flat(tmp_path / "a.tif", 1)], cache, progress)


@pytest.mark.parametrize("is_large", [False, True])
def test_no_digest_is_given_for_bytes_that_were_not_read(tmp_path, monkeypatch, is_large):
    monkeypatch.setattr(image_files, "_HELD_BYTES", 0 if is_large else 10**6)
    path, digests = tmp_path / "a", []
    path.write_bytes(old := b"a" * 100_000)
    with suppress(UnreadableImage), image_files.opened(path, digests) as (file, head):
        path.write_bytes(b"b" * 100_000)
        read = head + file.read()
    assert (read == old) != is_large
    assert digests == ([] if is_large else [xxhash.xxh3_128_hexdigest(old)])
