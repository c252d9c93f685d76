import io

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from milviewer import MilviewerError, load_image
from milviewer.core.errors import UnreadableImage
from milviewer.data.cache import Cache
from milviewer.data.folders.reading import scan_folder
from milviewer.data.images.fitting import fit_reading, reading_notes
from milviewer.data.images.image_files import ImageFiles
from milviewer.data.images.loading import read_reduced
from milviewer.data.images.settings import ReadingSettings
from milviewer.data.images.survey import survey

ROWS, COLUMNS = 40, 48


def marked(count, top=4000, dtype=np.uint16):
    """Planes of faint noise. Plane n has a bright square at column 4 n."""
    planes = np.random.default_rng(0).uniform(0, top / 20, (count, ROWS, COLUMNS))
    for n, plane in enumerate(planes):
        plane[8:12, 4 * n : 4 * n + 4] = top
    return planes.astype(dtype)


def marks(plane):
    return np.flatnonzero(plane[10, 1::4] > 110).tolist()


def read_set(pictures, **settings):
    pictures, settings = [ImageFiles.of(one) for one in pictures], ReadingSettings(**settings)
    measures = survey(pictures, settings, Cache()).measures
    reading = fit_reading(measures, settings)
    notes = reading_notes([one.path.name for one in pictures], measures, reading)
    return [read_reduced(one, 1000, reading) for one in pictures], reading, " ".join(notes)


def written(folder, arrays, **options):
    for n, array in enumerate(arrays):
        tifffile.imwrite(folder / f"{n}.tif", array, **options)
    return [folder / f"{n}.tif" for n in range(len(arrays))]


def page_by_page(path, planes):
    for plane in planes:
        tifffile.imwrite(path, plane, append=True)


def by_pillow(path, planes):
    first, *others = map(Image.fromarray, planes)
    first.save(path, save_all=True, append_images=others)


def writer(last=False, **options):
    return lambda path, planes: tifffile.imwrite(
        path, np.moveaxis(planes, 0, -1) if last else planes, **options
    )


WRITERS = {
    "imagej": writer(imagej=True, metadata={"axes": "CYX"}),
    "ome": writer(ome=True, photometric="minisblack", metadata={"axes": "CYX"}),
    "ome, last": writer(True, ome=True, photometric="minisblack", planarconfig="contig"),
    "first": writer(),
    "last": writer(True),
    "interleaved": writer(True, photometric="minisblack", planarconfig="contig"),
    "planar": writer(photometric="minisblack", planarconfig="separate", compression="zlib"),
    "appended": page_by_page,
    "pillow": by_pillow,
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize(("top", "dtype"), [(250, "u1"), (4000, "u2"), (0.02, "f4")])
def test_every_channel_is_read_however_it_is_stored(tmp_path, form, top, dtype):
    for count in (2, 3, 4, 5, 8):
        WRITERS[form](path := tmp_path / f"{count}.tif", marked(count, top, dtype))
        (picture,), _, _ = read_set([path])
        is_rgb = count == 3 and form in ("first", "last")
        planes = picture.pixels if is_rgb else picture.channels
        assert picture.full_shape == load_image(path).shape[:2] == (ROWS, COLUMNS)
        assert [marks(planes[..., n]) for n in range(count)] == [[n] for n in range(count)]
        assert marks(picture.pixels.max(axis=2)) == list(range(count))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("alpha", ["cut-out", "ramp"])
def test_true_transparency_is_no_channel(tmp_path, dtype, alpha):
    top, columns = np.iinfo(dtype).max, np.linspace(0, 1, COLUMNS)
    rgba = np.zeros((ROWS, COLUMNS, 4), dtype)
    rgba[..., 0], rgba[..., 3] = top, top * (columns if alpha == "ramp" else columns > 0.9)
    (picture,), _, _ = read_set(written(tmp_path, [rgba]))
    assert picture.channels is None
    assert picture.pixels[0, [0, -1]].tolist() == [[255, 255, 255], [255, 0, 0]]


def test_a_feathered_cut_out_is_transparency_and_saturated_spots_are_a_stain(tmp_path):
    rows, columns = np.mgrid[:200, :200]
    feathered = np.clip((60 - np.hypot(rows - 100, columns - 100)) / 40, 0, 1)
    spots = (rows % 40 < 6) & (columns % 40 < 6)
    for fourth, is_stain in ((feathered, False), (spots, True)):
        rgba = (255 * np.dstack([0 * rows] * 3 + [fourth])).round().astype(np.uint8)
        (picture,), _, _ = read_set(written(tmp_path, [rgba]))
        assert (picture.channels is not None) == is_stain


def test_a_dozen_bands_stored_last_are_no_strip(tmp_path):
    (picture,), _, _ = read_set(written(tmp_path, [np.moveaxis(marked(12), 0, -1)]))
    assert picture.channels.shape == (ROWS, COLUMNS, 12)


def test_three_stains_tagged_as_rgb_get_a_scale_each_where_one_is_far_dimmer(tmp_path):
    stains = np.moveaxis(marked(3, 60_000), 0, -1) // np.array([1, 1, 300], np.uint16)
    (picture,), _, _ = read_set(written(tmp_path, [stains]))
    assert marks(picture.channels[..., 2]) == [2]


@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True}, {}])
def test_slices_are_projected_and_later_frames_are_mentioned(tmp_path, options):
    frames = marked(12).reshape(2, 3, 2, ROWS, COLUMNS)
    paths = written(tmp_path, [frames], metadata={"axes": "TZCYX"}, **options)
    (picture,), _, notes = read_set(paths)
    assert [marks(picture.channels[..., n]) for n in (0, 1)] == [[0, 2, 4], [1, 3, 5]]
    assert "0.tif holds a z-stack" in notes
    assert "0.tif holds a time series" in notes
    (picture,), _, _ = read_set(paths, slices="first")
    assert [marks(picture.channels[..., n]) for n in (0, 1)] == [[0], [1]]


@pytest.mark.parametrize("count", [3, 4])
def test_named_slices_are_no_colours(tmp_path, count):
    options = {"photometric": "rgb", "planarconfig": "separate", "metadata": {"axes": "ZYX"}}
    (picture,), _, _ = read_set(written(tmp_path, [marked(count)], **options))
    assert marks(picture.pixels[..., 0]) == list(range(count))


@pytest.mark.parametrize(
    ("counts", "settings"), [((12, 12), {}), ((5, 6, 7), {}), ((5, 5), {"channels": "first"})]
)
def test_unnamed_pages_are_slices_if_many_or_varying_or_so_set(tmp_path, counts, settings):
    pictures, _, notes = read_set(written(tmp_path, [marked(n) for n in counts]), **settings)
    assert [marks(one.pixels[..., 0]) for one in pictures] == [list(range(n)) for n in counts]
    assert "z-stack" in notes


@pytest.mark.parametrize("name", ["scan.tif", "film.gif", "film.png", "film.webp"])
def test_pages_and_frames_that_are_not_read_are_mentioned(tmp_path, name):
    first, second = (Image.new("RGB", (20, 20), colour) for colour in ("red", "blue"))
    first.save(tmp_path / name, save_all=True, append_images=[second])
    (picture,), _, notes = read_set([tmp_path / name])
    assert picture.pixels[..., 2].max() < 10
    assert f"{name} holds {'further pages' if 'scan' in name else 'a time series'}" in notes


def test_channels_keep_their_names_and_colours_and_are_matched_by_name(tmp_path):
    def write(path, planes, names):
        channel = {"Name": names, "Color": [-16776961, 65535]}
        tifffile.imwrite(path, planes, ome=True, metadata={"axes": "CYX", "Channel": channel})
        return path

    usual = write(tmp_path / "a.tif", marked(2), ["Actin", "DNA"])
    swapped = write(tmp_path / "b.tif", marked(2)[::-1], ["DNA", "Actin"])
    (a, b), reading, notes = read_set([usual, swapped])
    assert [(one.name, one.colour) for one in reading.channels] == [
        ("Actin", (255, 0, 0)),
        ("DNA", (0, 0, 255)),
    ]
    assert "2 channels (Actin, DNA)" in notes
    np.testing.assert_array_equal(a.channels, b.channels)
    with pytest.raises(UnreadableImage, match=r"\(Actin, GFP\), but .* \(Actin, DNA\)"):
        read_reduced(write(tmp_path / "c.tif", marked(2), ["Actin", "GFP"]), 9, reading)
    for chosen in ("dna", 2, [2]):
        (picture,), _, _ = read_set([usual], channels=chosen)
        assert marks(picture.pixels.max(axis=2)) == [1]
    with pytest.raises(MilviewerError, match=r"no channel '3'.*Actin, DNA"):
        read_set([usual], channels="1, 3")


def test_a_colour_can_be_left_out_of_photos(tmp_path):
    Image.new("RGB", (4, 4), (10, 20, 30)).save(tmp_path / "a.png")
    (picture,), _, _ = read_set([tmp_path / "a.png"], channels="green,3")
    assert picture.pixels[0, 0].tolist() == [0, 20, 30]


@given(
    offset=st.integers(0, 30_000),
    top=st.integers(40, 30_000),
    fault=st.sampled_from(["hot pixels", "one glare", "no data"]),
)
def test_offsets_and_faults_cost_a_set_no_contrast(tmp_path_factory, offset, top, fault):
    planes = [marked(1, top // dimmer)[0] + offset for dimmer in (1, 1, 1, 1, 3)]
    for plane in planes[: 1 if fault == "one glare" else None]:
        plane[np.s_[30, ::20] if fault == "hot pixels" else np.s_[30:]] = 65535
    tags = [(42113, "s", 0, "65535", True)] * (fault == "no data")
    folder = tmp_path_factory.mktemp("set")
    pictures, _, _ = read_set(written(folder, planes, extratags=tags))
    bright, dim = (int(pictures[n].pixels[10, 1, 0]) for n in (1, 4))
    assert bright - np.median(pictures[1].pixels[:30]) > 50
    assert bright - dim > 35
    assert fault != "no data" or not pictures[1].pixels[30:].any()


def test_sparse_spots_keep_their_differences(tmp_path):
    plane = np.random.default_rng(0).normal(500, 5, (600, 600)).astype(np.uint16)
    plane[100:102, 100:102], plane[300:302, 300:302] = 9000, 4000
    (picture,), _, _ = read_set(written(tmp_path, [plane]))
    assert picture.pixels[100, 100, 0] > 2 * picture.pixels[300, 300, 0] > 100


def test_a_colour_photo_keeps_one_scale(tmp_path):
    photo = marked(1)[0, ..., None] // np.array([1, 2, 40], np.uint16)
    (picture,), _, _ = read_set(written(tmp_path, [photo]))
    assert picture.pixels[10, 1].tolist() == [249, 125, 6]


def channel_set(root, pattern, tokens, mode="L"):
    for folder in ("sick", "well"):
        (root / folder).mkdir(exist_ok=True)
        for n in range(1, 7):
            for token, plane in zip(tokens, marked(len(tokens), 250, np.uint8), strict=True):
                Image.fromarray(plane).convert(mode).save(root / folder / pattern.format(n, token))
    return root


@pytest.mark.parametrize(
    ("pattern", "tokens"),
    [
        ("A0{}_s1_{}.tif", ["w1", "w2", "w3", "w4", "w5"]),
        ("plate_{1}_s{0}.TIF", ["w1DAPI", "w2GFP"]),
        ("A0{0}_{1}-1a2b-4c3d-9e8f-00000000000{0}.tif", ["w10123abcd", "w2fedc4321"]),
        ("series{}_{}.tif", ["ch00", "ch01", "ch02"]),
        ("r01c0{}f01p01-{}sk1fk1fl1.tiff", ["ch1", "ch2"]),
        ("cell {}_{}.png", ["dapi", "gfp"]),
        ("{}_{}.png", ["blue", "green", "red", "yellow"]),
        ("{1}-0{0}-A-0{0}.BMP", ["Channel1", "Channel2"]),
        ("{1}-stack{0}.tif", ["C1", "C2"]),
        ("well{}_{}.jpg", ["c1", "c2"]),
        ("well{}_{}_z01.png", ["c1", "c2"]),
        ("{}_{}.png", ["DAPI", "GFP", "Ki67"]),
        ("{}_{}.png", ["405nm", "488nm"]),
        ("{}.czi - {}.tif", ["C=0", "C=1"]),
        ("img_{1}_position00{0}_time000_z000.tif", ["channel000", "channel001"]),
    ],
)
def test_a_grey_file_for_each_channel_is_one_picture(tmp_path, pattern, tokens):
    dataset = scan_folder(channel_set(tmp_path, pattern, tokens))
    assert dataset.labels == ("sick",) * 6 + ("well",) * 6
    assert "channel_files=false" in " ".join(dataset.notes)
    (picture,), _, _ = read_set([dataset.files(3)])
    found = [marks(plane) for plane in np.moveaxis(picture.channels, 2, 0)]
    assert found == [[n] for n in range(len(tokens))]


def with_palette(path, colours):
    """Rewrite a grey file with these colours for its values, in a shuffled palette."""
    order = np.random.default_rng(0).permutation(256)
    with Image.open(io.BytesIO(path.read_bytes())) as grey:  # Windows cannot replace a mapped BMP.
        image = Image.fromarray(order.argsort().astype(np.uint8)[np.asarray(grey.convert("L"))])
    image.putpalette(colours[order].astype(np.uint8).tobytes())
    image.save(path)


@pytest.mark.parametrize("suffix", ["png", "bmp", "gif"])
@pytest.mark.parametrize("hue", [(1, 1, 1), (0, 1, 0), (1, 0.5, 0)])
def test_a_palette_of_one_hue_gives_a_channel_its_intensities(tmp_path, suffix, hue):
    grey = scan_folder(channel_set(tmp_path, f"{{}}_{{}}.{suffix}", ["dapi", "gfp"]))
    (expected,), _, _ = read_set([grey.files(0)])
    for path in tmp_path.glob("*/*_gfp.*"):
        with_palette(path, np.outer(np.arange(256), hue))
    dataset = scan_folder(tmp_path)
    assert dataset.channel_files == grey.channel_files
    assert np.array_equal(read_set([dataset.files(0)])[0][0].channels, expected.channels)


def test_a_palette_of_many_hues_is_no_channel(tmp_path):
    files = scan_folder(channel_set(tmp_path, "{}_{}.png", ["dapi", "gfp"])).files(0)
    with_palette(files.paths[1], np.random.default_rng(0).integers(0, 256, (256, 3)))
    assert not scan_folder(tmp_path).channel_files
    with pytest.raises(UnreadableImage, match="must be grey"):
        read_reduced(files, 1000)


@pytest.mark.parametrize("case", ["colour", "sizes", "only some", "tiles"])
def test_other_files_with_such_names_stay_apart(tmp_path, case):
    pattern, tokens = ("t_r{}_{}.png", "c") if case == "tiles" else ("plant{}_{}.png", "w")
    channel_set(tmp_path, pattern, [f"{tokens}1", f"{tokens}2"], "RGB" if case == "colour" else "L")
    if case == "sizes":
        Image.new("L", (9, 9)).save(tmp_path / "well" / "plant3_w2.png")
    if case == "only some":
        channel_set(tmp_path, "other{}{}.png", ["a"])
    assert len(scan_folder(tmp_path)) == len(list(tmp_path.glob("*/*")))


@pytest.mark.parametrize("pattern", ["cell_c{}{}.png", "plant_w{}{}.png", "img_{}{}.png"])
def test_the_numbered_pictures_of_a_class_are_no_channels(tmp_path, pattern):
    assert len(scan_folder(channel_set(tmp_path, pattern, [""]))) == 12


@pytest.mark.parametrize("preview", ["merge", "Overlay", "dapi_Thumb"])
def test_a_preview_beside_channel_files_is_no_picture(tmp_path, preview):
    dataset = scan_folder(channel_set(tmp_path, "{}_{}.png", ["dapi", "gfp", preview]))
    assert (len(dataset), dataset.files(0).channel_names) == (12, ("dapi", "gfp"))
    assert [one.path.endswith(f"{preview}.png") for one in dataset.skipped] == [True] * 12


def test_one_missing_channel_file_costs_only_its_picture(tmp_path):
    (channel_set(tmp_path, "{}_{}.png", ["w1", "w2"]) / "well" / "3_w1.png").unlink()
    dataset = scan_folder(tmp_path)
    assert len(dataset) == 11
    assert [(one.path, one.reason) for one in dataset.skipped] == [
        ("well/3_w2.png", "its picture has files for w2, not w1, w2")
    ]
