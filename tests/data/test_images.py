import csv
import io
import os
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageFile

from milviewer.core.errors import UnreadableImage
from milviewer.data.images.depth import PixelScale
from milviewer.data.images.loading import load_image, read_reduced

FORMATS = ["JPEG", "progressive", "PNG", "TIFF", "BMP", "WEBP", "GIF", "AVIF", "HEIF"]
FORMATS += ["16-bit PNG", "16-bit TIFF"]


def picture(rows=48, columns=64):
    y, x = np.mgrid[:rows, :columns]
    return np.dstack(
        [x * 255 // columns, y * 255 // rows, (x + y) * 127 // (rows + columns)]
    ).astype(np.uint8)


def encoded(form, pixels):
    file = io.BytesIO()
    if form == "16-bit PNG":
        return bytes(imagecodecs.png_encode(pixels.astype(np.uint16) * 257))
    if form == "16-bit TIFF":
        tifffile.imwrite(file, pixels.astype(np.uint16) * 257, compression="lzw")
    elif form == "HEIF":
        pillow_heif.from_pillow(Image.fromarray(pixels)).save(file)
    elif form == "progressive":
        Image.fromarray(pixels).save(file, "JPEG", progressive=True)
    else:
        Image.fromarray(pixels).save(file, form)
    return file.getvalue()


def difference(pixels, expected):
    assert pixels.shape == expected.shape
    return np.abs(pixels.astype(int) - expected).mean()


@pytest.fixture(scope="module")
def samples():
    return {form: encoded(form, picture()) for form in FORMATS}


def test_every_awkward_file_gives_its_answer(real_data, capfd):
    folder = real_data / "awkward"
    with (folder / "expected.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["outcome"] != "ignore"]
    assert len(rows) > 100
    for row in rows:
        path = folder / row["path"]
        if row["outcome"] != "load":
            with pytest.raises(UnreadableImage):
                load_image(path)
            continue
        pixels, reduced = load_image(path), read_reduced(path, 16)
        assert pixels.shape == (int(row["height"]), int(row["width"]), 3), path
        assert reduced.full_shape == pixels.shape[:2], path
        smaller = Image.fromarray(pixels).resize(reduced.pixels.shape[1::-1], Image.Resampling.BOX)
        assert difference(reduced.pixels, np.asarray(smaller)) < 12, path
        assert np.ptp(pixels) > 0, path
        if row["reference"]:
            reference = np.asarray(Image.open(folder / row["reference"]).convert("RGB"))
            assert difference(pixels, reference) <= float(row["tolerance"]), path
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("form", FORMATS)
def test_a_format_is_known_by_its_content(samples, tmp_path, form):
    (tmp_path / "a.jpg").write_bytes(samples[form])
    assert difference(load_image(tmp_path / "a.jpg"), picture()) < 5


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("kept", [0.5, 0.9])
def test_a_truncated_file_is_unreadable_at_any_size(samples, tmp_path, form, kept):
    path = tmp_path / "a.jpg"
    path.write_bytes(samples[form][: int(kept * len(samples[form]))])
    with pytest.raises(UnreadableImage):
        load_image(path)
    with pytest.raises(UnreadableImage):
        read_reduced(path, 4)


@pytest.mark.parametrize("form", ["JPEG", "progressive"])
@pytest.mark.parametrize("lost", [1, 2])
def test_a_jpeg_that_lacks_only_its_end_marker_is_whole(samples, tmp_path, form, lost):
    (tmp_path / "whole").write_bytes(samples[form])
    (tmp_path / "cut").write_bytes(samples[form][:-lost])
    assert difference(load_image(tmp_path / "cut"), load_image(tmp_path / "whole")) == 0
    assert read_reduced(tmp_path / "cut", 12).full_shape == (48, 64)


def test_a_grey_heic_of_ten_bits_keeps_its_tones(tmp_path):
    grey = picture()[..., 0]
    image = pillow_heif.from_bytes("I;16", (64, 48), (grey.astype("<u2") * 257).tobytes())
    image.save(tmp_path / "a.heic")
    assert difference(load_image(tmp_path / "a.heic")[..., 1], grey) < 3


def test_imagejs_signed_samples_read_as_any_others(tmp_path):
    signed = np.array([[-1024, 0, 1023]], np.int16)
    calibration = {"cf": 0, "c0": -32768.0, "c1": 1.0, "vunit": "Gray Value"}
    stored = (signed.astype(int) + 32768).astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", stored, imagej=True, metadata=calibration)
    assert load_image(tmp_path / "a.tif")[0, :, 0].tolist() == [0, 128, 255]


@pytest.mark.parametrize("marked", [0, 1])
def test_a_thumbnail_on_the_first_page_is_passed_over(tmp_path, marked):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(picture()[::4, ::4], subfiletype=marked, metadata=None)
        tiff.write(picture(), metadata=None)
    assert difference(load_image(tmp_path / "a.tif"), picture()) == 0


def test_twelve_bits_under_a_palette_of_sixteen_are_not_dark(tmp_path):
    ramp = np.tile(np.arange(65536, dtype=np.uint16), (3, 1))
    tifffile.imwrite(tmp_path / "a.tif", np.array([[0, 2048, 4095]], np.uint16), colormap=ramp)
    assert load_image(tmp_path / "a.tif")[0, :, 0].tolist() == [0, 128, 255]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("form", FORMATS)
@given(changes=st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=3))
def test_a_damaged_file_gives_pixels_or_a_reason(samples, tmp_path_factory, form, changes):
    content = bytearray(samples[form])
    for position, value in changes:
        content[position % len(content)] = value
    path = tmp_path_factory.getbasetemp() / "damaged.png"
    path.write_bytes(content)
    try:
        pixels = read_reduced(path, 16).pixels
    except UnreadableImage as error:
        outcome = len(error.reason.splitlines()) == 1
    else:
        outcome = pixels.dtype == np.uint8 and pixels.shape[2] == 3
    assert outcome


@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF"])
def test_a_sideways_photo_is_reduced_upright(tmp_path, form):
    exif = Image.Exif()
    exif[0x0112] = 6
    upright = picture(1600, 1200)
    Image.fromarray(np.rot90(upright)).save(tmp_path / "a", form, exif=exif)
    reduced = read_reduced(tmp_path / "a", 140)
    assert reduced.full_shape == (1600, 1200)
    assert difference(reduced.pixels, picture(200, 150)) < 2


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (900, 1), (30, 20_000), (225, 449)])
@pytest.mark.parametrize("form", ["JPEG", "PNG", "16-bit TIFF"])
def test_no_side_is_reduced_below_what_was_asked(tmp_path, shape, form):
    (tmp_path / "a").write_bytes(encoded(form, np.full((*shape, 3), 200, np.uint8)))
    pixels = read_reduced(tmp_path / "a", 113).pixels
    assert pixels.shape[0] >= min(113, shape[0])
    assert pixels.shape[1] >= min(113, shape[1])
    assert (pixels == 200).all()


def test_a_200_megapixel_photo_loads_and_pillow_keeps_its_own_limit(tmp_path, recwarn):
    Image.new("L", (16320, 12240), 90).save(tmp_path / "a.jpg")
    reduced = read_reduced(tmp_path / "a.jpg", 224)
    assert reduced.full_shape == (12240, 16320)
    assert (reduced.pixels == 90).all()
    assert not recwarn
    with pytest.raises(Image.DecompressionBombError):
        Image.open(tmp_path / "a.jpg")


def test_a_48_megapixel_avif_loads(tmp_path):
    Image.new("L", (8064, 6048), 90).save(tmp_path / "a.avif", speed=10, subsampling="4:0:0")
    assert read_reduced(tmp_path / "a.avif", 224).full_shape == (6048, 8064)


@pytest.mark.parametrize("form", ["GIF", "GIF frame", "fax"])
def test_gif_and_fax_have_a_lower_limit(samples, tmp_path, form, monkeypatch):
    path, content = tmp_path / "a", bytearray(samples["GIF"])
    size = content.index(struct.pack("<HH", 64, 48), 10 if form == "GIF frame" else 0)
    content[size : size + 4] = struct.pack("<HH", 13_500, 13_500)
    path.write_bytes(content)
    if form == "fax":
        Image.new("1", (8, 8)).save(path, "TIFF", compression="group4")
        with tifffile.TiffFile(path, mode="r+b") as tiff:
            for tag in ("ImageWidth", "ImageLength"):
                tiff.pages.first.tags[tag].overwrite(13_500)
    monkeypatch.delattr(ImageFile.ImageFile, "load")
    with pytest.raises(UnreadableImage, match="limit is 178 megapixels"):
        load_image(path)


@pytest.mark.parametrize("form", ["PNG", "16-bit PNG", "JPEG", "16-bit TIFF"])
def test_an_image_past_the_limit_is_refused_before_decoding(samples, tmp_path, form, monkeypatch):
    content = bytearray(samples[form])
    if "PNG" in form:
        content[16:24] = struct.pack(">II", 30_000, 30_000)
        content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    elif form == "JPEG":
        frame = content.index(b"\xff\xc0")
        content[frame + 5 : frame + 9] = struct.pack(">HH", 30_000, 30_000)
    path = tmp_path / "a"
    path.write_bytes(content)
    if "TIFF" in form:
        with tifffile.TiffFile(path, mode="r+b") as tiff:
            for tag in ("ImageWidth", "ImageLength"):
                tiff.pages.first.tags[tag].overwrite(30_000)
    monkeypatch.delattr(ImageFile.ImageFile, "load")
    with pytest.raises(UnreadableImage, match="limit is 300 megapixels"):
        load_image(path)


@pytest.mark.parametrize(
    ("samples", "expected"),
    [
        (np.array([[0, 2048, 4095]], np.uint16), [0, 128, 255]),
        (np.array([[0, 100, 200]], np.uint16), [0, 100, 200]),
        (np.array([[-1024, 0, 1023]], np.int16), [0, 128, 255]),
        (np.array([[0, 2**19, 2**20]], np.uint32), [0, 128, 255]),
        (np.array([[-0.01, 0.2, 1.02]], np.float32), [0, 51, 255]),
        (np.array([[0, 100, 250]], np.float64), [0, 100, 250]),
        (np.array([[np.nan, 0.2, np.inf]], np.float32), [0, 51, 255]),
        (np.array([[-3.4e38, 0.2, 1]], np.float32), [0, 51, 255]),
        (np.array([[0, 2**-13, 2**-12]], np.float16), [0, 128, 255]),
        (np.zeros((1, 3), np.float32), [0, 0, 0]),
    ],
)
def test_high_depth_samples_are_scaled_by_their_likely_range(tmp_path, samples, expected):
    tifffile.imwrite(tmp_path / "a.tif", samples)
    assert load_image(tmp_path / "a.tif")[0, :, 0].tolist() == expected


def test_a_scale_applies_to_high_depth_images_only(tmp_path):
    scale = PixelScale(0, 4095)
    tifffile.imwrite(tmp_path / "wide.tif", np.full((2, 2), 200, np.uint16))
    tifffile.imwrite(tmp_path / "plain.tif", np.full((2, 2), 200, np.uint8))
    assert load_image(tmp_path / "wide.tif", scale).max() == 12
    assert load_image(tmp_path / "plain.tif", scale).max() == 200


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("CMYK", {}),
        ("YCbCr", {}),
        ("LAB", {}),
        ("RGBA", {"compression": "tiff_lzw"}),
        ("RGB", {"compression": "jpeg"}),
        ("CMYK", {"compression": "jpeg"}),
        ("YCbCr", {"compression": "jpeg"}),
        ("1", {"compression": "group4"}),
    ],
)
def test_tiffs_in_other_colour_spaces_are_read(tmp_path, mode, options):
    expected = np.full((48, 64, 3), 255, np.uint8) if mode == "1" else picture()
    Image.fromarray(expected).convert(mode).save(tmp_path / "a.tif", **options)
    assert difference(load_image(tmp_path / "a.tif"), expected) < 3
    smaller = np.asarray(Image.fromarray(expected).reduce(4))
    assert difference(read_reduced(tmp_path / "a.tif", 12).pixels, smaller) < 3


def test_premultiplied_transparency_lies_on_white(tmp_path):
    half_red = np.full((2, 2, 4), (128, 0, 0, 128), np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", half_red, photometric="rgb", extrasamples=["assocalpha"])
    assert load_image(tmp_path / "a.tif")[0, 0].tolist() == [255, 127, 127]


def test_a_broken_or_unfitting_profile_is_passed_over(tmp_path):
    lab = ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes()
    for profile in (b"nonsense", lab):
        Image.fromarray(picture()).save(tmp_path / "a.png", icc_profile=profile)
        assert difference(load_image(tmp_path / "a.png"), picture()) == 0


def test_threads_read_the_same_pixels(real_data):
    path = real_data / "awkward" / "same-picture" / "display-p3.jpg"
    with ThreadPoolExecutor(4) as pool:
        assert len({pixels.tobytes() for pixels in pool.map(load_image, [path] * 40)}) == 1


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_what_is_no_image_says_why(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "empty").touch()
    (tmp_path / "page").write_text("<html>404</html>")
    (tmp_path / "script").write_text("%!PS-Adobe-3.0 EPSF-3.0")
    reasons = {"pipe": "ordinary", "empty": "is empty", "page": "web page", "script": "not JPEG"}
    for name, reason in {**reasons, "absent": "no such file"}.items():
        with pytest.raises(UnreadableImage, match=reason):
            load_image(tmp_path / name)
