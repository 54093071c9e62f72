import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from patchcore.errors import InputError
from patchscope.files import AmbiguousFile, read_image, read_upload


def choices_of(path):
    with pytest.raises(AmbiguousFile) as asked:
        read_image(path)
    return asked.value.choices


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "f2", "f4", "f8"])
@pytest.mark.parametrize("options", [{"byteorder": ">"}, {"compression": "lzw", "tile": (16, 16)}, {"bigtiff": True}])
def test_types_and_storage(path, noise, dtype, options):
    pixels = noise(20, 30, dtype=dtype)
    tifffile.imwrite(path, pixels, **options)
    assert_array_equal(read_image(path).pixels, pixels, strict=True)


@pytest.mark.parametrize("bands", [2, 3, 4, 12])
@pytest.mark.parametrize("way", ["shaped", "plain", "appended", "imagej", "ome", "planar", "contiguous"])
def test_gray_pages_are_bands_not_colour_or_alpha(path, noise, way, bands):
    pages = noise(bands, 10, 14, dtype=np.uint16)
    pages[-1, :3] = 0
    cube = np.moveaxis(pages, 0, 2)
    options = {
        "plain": {"metadata": None},
        "imagej": {"imagej": True},
        "ome": {"ome": True},
        "planar": {"planarconfig": "separate"},
        "contiguous": {"planarconfig": "contig"},
        "appended": {"append": True},
    }.get(way, {})
    for part in {"appended": pages, "contiguous": [cube]}.get(way, [pages]):
        tifffile.imwrite(path, part, photometric="minisblack", **options)
    picture = read_image(path)
    assert_array_equal(picture.pixels, cube, strict=True)
    assert not picture.colour
    assert picture.observed is None


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(path, noise, orientation):
    upright = noise(10, 14, 3)
    turned = [upright, upright[:, ::-1], upright[::-1, ::-1], upright[::-1]]
    stored = [*turned, *(image.swapaxes(0, 1) for image in turned)][orientation - 1]
    tifffile.imwrite(path, stored, extratags=[(274, "H", 1, orientation)])
    assert_array_equal(read_image(path).pixels, upright)


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("f4", 1)])
def test_min_is_white(path, noise, dtype, white):
    stored = noise(10, 14, dtype=dtype)
    tifffile.imwrite(path, stored, photometric="miniswhite")
    assert_array_equal(read_image(path).pixels, white - stored, strict=True)


def test_packed_twelve_bits_have_their_own_peak(path, noise):
    stored = noise(10, 14, dtype=np.uint16) >> 4
    tifffile.imwrite(path, stored, photometric="miniswhite", bitspersample=12)
    picture = read_image(path)
    assert_array_equal(picture.pixels, 4095 - stored)
    assert picture.peak == 4095


@pytest.mark.parametrize(("dtype", "factor"), [("u1", 1), ("u1", 256), ("u1", 257), ("u2", 1)])
def test_palettes_give_colours_at_their_depth(path, noise, dtype, factor):
    index, palette = noise(10, 14), noise(256, 3, dtype=dtype)
    tifffile.imwrite(path, index, colormap=palette.T.astype(np.uint16) * factor)
    picture = read_image(path)
    assert_array_equal(picture.pixels, palette[index], strict=True)
    assert picture.peak == np.iinfo(dtype).max


def test_ycbcr_becomes_rgb(path, noise):
    rgb = noise(16, 16, 3)
    Image.fromarray(rgb).convert("YCbCr").save(path, "TIFF")
    assert_allclose(read_image(path).pixels, rgb, atol=3)


def test_jpeg_compressed_ycbcr_is_converted_once(path):
    rgb = np.full((16, 16, 3), (200, 30, 90), np.uint8)
    tifffile.imwrite(path, rgb, compression="jpeg")
    assert_allclose(read_image(path).pixels, rgb, atol=3)


def test_lab_is_refused(path, noise):
    tifffile.imwrite(path, noise(10, 14, 3), photometric="cielab")
    with pytest.raises(InputError, match="Save it as RGB"):
        read_image(path)


@pytest.mark.parametrize("kind", ["assocalpha", "unassalpha"])
def test_alpha_among_extra_samples(path, noise, kind):
    stored = noise(10, 14, 5) | 1
    stored[:3, :, 4] = 0
    tifffile.imwrite(path, stored, photometric="rgb", extrasamples=["unspecified", kind])
    picture = read_image(path)
    assert_array_equal(picture.pixels, stored[..., :4])
    assert_array_equal(picture.observed[..., 0], stored[..., 4] > 0)
    assert not picture.colour


@pytest.mark.parametrize(
    ("dtype", "text"), [("i2", "-9999"), ("u2", "0"), ("f4", "nan"), ("f4", "-3.4028235e+38"), ("f4", "0.1")]
)
def test_gdal_no_data(path, dtype, text):
    stored = np.ones((10, 14), dtype)
    stored[2, 3] = float(text)
    tifffile.imwrite(path, stored, extratags=[(42113, "s", 0, text)])
    assert np.argwhere(~read_image(path).observed).tolist() == [[2, 3]]


def test_no_data_outside_the_type_matches_nothing(path):
    tifffile.imwrite(path, np.full((10, 14), 255, np.uint8), extratags=[(42113, "s", 0, "-1")])
    assert read_image(path).observed is None


def test_a_mask_page_marks_missing_pixels(path, noise):
    mask = noise(10, 14) > 50
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(noise(10, 14, 3), metadata=None)
        tiff.write(mask, photometric="mask", subfiletype=4, metadata=None)
    assert_array_equal(read_image(path).observed, np.dstack([mask] * 3))


@pytest.mark.parametrize("metadata", [None, {}])
@pytest.mark.parametrize("layout", ["thumbnail first", "thumbnail last", "pyramid", "sub-pages"])
def test_thumbnails_and_pyramids_are_passed_over(path, noise, layout, metadata):
    full = noise(64, 96, 3)
    small = {
        "data": full[::2, ::2] if layout in ("pyramid", "sub-pages") else full[:9, :11],
        "subfiletype": 1,
    }
    pages = [{"data": full, "subifds": 1 if layout == "sub-pages" else None}, small]
    with tifffile.TiffWriter(path) as tiff:
        for page in pages[::-1] if layout == "thumbnail first" else pages:
            tiff.write(**page, metadata=metadata)
    assert_array_equal(read_image(path).pixels, full)


@pytest.mark.parametrize("flavour", ["imagej", "ome"])
def test_a_hyperstack_opens_whole_and_its_parts_can_be_named(path, noise, flavour):
    stack = noise(2, 5, 3, 10, 14)
    tifffile.imwrite(path, stack, photometric="minisblack", metadata={"axes": "TZCYX"}, **{flavour: True})
    assert read_image(path).axes == "YXTZC"
    assert_array_equal(read_image(path).pixels, stack.transpose(3, 4, 0, 1, 2))
    expected = {
        "time 1, slice 4": stack[1, 4],
        "time 0, channel 2": stack[0, :, 2],
        "slice 3, channel 1": stack[:, 3, 1],
    }
    for choice, pages in expected.items():
        assert_array_equal(read_image(path, variable=choice).pixels, np.moveaxis(pages, 0, 2))


def test_colour_pages_are_frames(path, noise):
    pages = noise(2, 10, 14, 3)
    tifffile.imwrite(path, pages)
    assert (read_image(path).axes, read_image(path).colour) == ("YXTC", True)
    assert_array_equal(read_image(path, variable="page 1").pixels, pages[1])


def test_unlike_series_are_a_choice(path, noise):
    images = [noise(10, 14), noise(21, 9, dtype=np.uint16)]
    for image in images:
        tifffile.imwrite(path, image, append=True)
    for choice, image in zip(choices_of(path), images, strict=True):
        assert_array_equal(read_image(path, variable=choice).pixels, image, strict=True)


@pytest.mark.parametrize("options", [{}, {"metadata": None, "compression": "jpeg"}, {"imagej": True}])
def test_a_stack_cut_anywhere_is_refused_or_whole(path, noise, options):
    tifffile.imwrite(path, noise(5, 16, 16), photometric="minisblack", **options)
    data, whole, refused = path.read_bytes(), read_image(path).pixels, 0
    for length in range(9, len(data), 23):
        try:
            assert_array_equal(read_upload({"cut.tif": data[:length]}).pixels, whole)
        except InputError:
            refused += 1
    assert refused > 0.8 * len(data) / 23


@pytest.mark.filterwarnings("ignore:.*reading array from closed file")
def test_ome_companions_are_not_opened(tmp_path, noise):
    own, other = noise(10, 14), tmp_path / "other.tif"
    tifffile.imwrite(other, noise(10, 14), compression="zlib")
    xml = (
        '<?xml version="1.0"?><OME UUID="urn:uuid:1"><Image ID="Image:0"><Pixels DimensionOrder="XYZCT" '
        'Type="uint8" SizeX="14" SizeY="10" SizeZ="1" SizeC="1" SizeT="1"><Channel SamplesPerPixel="1"/>'
        f'<TiffData PlaneCount="1"><UUID FileName="{other}">urn:uuid:2</UUID></TiffData>'
        "</Pixels></Image></OME>"
    )
    tifffile.imwrite(path := tmp_path / "own.tif", own, description=xml, metadata=None)
    assert_array_equal(tifffile.imread(path), tifffile.imread(other))
    assert_array_equal(read_image(path).pixels, own)
    assert_array_equal(read_upload({str(path): path.read_bytes()}).pixels, own)


@pytest.mark.parametrize("shape", [(20, 30, 7), (16, 16, 40), (61, 34, 10)])
def test_a_cube_saved_with_its_bands_last_asks(path, noise, shape):
    tifffile.imwrite(path, cube := noise(*shape))
    assert choices_of(path) == ["bands last", "bands first", "frames first"]
    assert_array_equal(read_image(path, variable="bands last").pixels, cube)
    assert_array_equal(read_image(path, variable="bands first").pixels, np.moveaxis(cube, 0, 2))


def test_the_band_order_of_unnamed_axes_is_taken_where_plain_and_can_be_given(path, noise):
    tifffile.imwrite(path, two_bands := noise(20, 30, 2))
    assert_array_equal(read_image(path).pixels, two_bands)
    tifffile.imwrite(path, frames := noise(40, 16, 16))
    assert_array_equal(read_image(path).pixels, np.moveaxis(frames, 0, 2))
    assert_array_equal(read_image(path, variable="bands last").pixels, frames)


@pytest.mark.parametrize("shape", [(1, 10, 14), (10, 14, 1)])
def test_pages_appended_with_a_spare_axis_are_bands(path, noise, shape):
    pages = noise(5, 10, 14)
    for page in pages:
        tifffile.imwrite(path, page.reshape(shape), append=True)
    assert_array_equal(read_image(path).pixels, np.moveaxis(pages, 0, 2))


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_a_fourth_band_marked_as_alpha_is_kept(path, noise, dtype):
    cube = (noise(10, 14, 4) // 2).astype(dtype) * 2
    cube[:3, :, 3] = 0
    tifffile.imwrite(path, cube, photometric="rgb", extrasamples=["unassalpha"])
    picture = read_image(path)
    assert_array_equal(picture.pixels, cube, strict=True)
    assert picture.observed is None


@pytest.mark.parametrize("levels", [(0, 65535, 300), (0, 255, 255)])
def test_alpha_that_is_somewhere_opaque_or_of_one_level_is_alpha(path, noise, levels):
    rgba = noise(10, 3, 4, dtype=np.uint16)
    rgba[..., 3] = levels
    tifffile.imwrite(path, rgba, photometric="rgb", extrasamples=["unassalpha"])
    assert_array_equal(read_image(path).observed, np.dstack([rgba[..., 3] > 0] * 3))


@pytest.mark.parametrize("shape", [(10, 14), (5, 10, 14)])
def test_an_imagej_lookup_table_leaves_the_values_alone(path, noise, shape):
    green = np.outer([0, 256, 0], np.arange(256)).astype(np.uint16)
    tifffile.imwrite(path, stored := noise(*shape), imagej=True, colormap=green)
    picture = read_image(path)
    assert_array_equal(picture.pixels, stored if stored.ndim == 2 else np.moveaxis(stored, 0, 2), strict=True)
    assert not picture.colour


def test_imagej_indexed_colour_gives_colours(path, noise):
    index, palette = noise(10, 14), noise(256, 3)
    tifffile.imwrite(path, index, imagej=True, colormap=palette.T.astype(np.uint16) * 256)
    assert_array_equal(read_image(path).pixels, palette[index])


def test_true_is_white_in_a_saved_array_and_black_in_a_fax(path, noise):
    tifffile.imwrite(path, bits := noise(10, 14) > 127)
    assert_array_equal(read_image(path).pixels, bits * 255)
    tifffile.imwrite(path, bits, photometric="miniswhite", metadata=None)
    assert_array_equal(read_image(path).pixels, ~bits * 255)


@pytest.mark.parametrize(("dtype", "text"), [("f4", "-3.4028234663852886e+38"), ("i2", "32767"), ("f4", "nan")])
def test_tiles_that_gdal_leaves_out_are_missing(path, dtype, text):
    tiles = iter([np.ones((16, 16), dtype), None])
    tifffile.imwrite(path, tiles, shape=(16, 32), dtype=dtype, tile=(16, 16), extratags=[(42113, "s", 0, text)])
    assert_array_equal(read_image(path).observed, np.indices((16, 32))[1] < 16)


def test_lerc_floats_are_refused(path, noise):
    tifffile.imwrite(path, noise(10, 14, dtype=np.float32), compression="lerc")
    with pytest.raises(InputError, match="LERC"):
        read_image(path)


def test_an_image_that_a_user_named_label_is_offered(path, noise):
    with tifffile.TiffWriter(path, ome=True) as tiff:
        for name in ("raw", "label"):
            tiff.write(noise(10, 14), metadata={"Name": name})
    assert choices_of(path) == ["series 0", "series 1"]


def test_a_fourth_channel_that_reaches_white_is_kept(path, noise):
    cube = noise(10, 14, 4)
    cube[:6, :, 3], cube[9, 0, 3] = 0, 255
    tifffile.imwrite(path, cube)
    assert_array_equal(read_image(path).pixels, cube)
    assert read_image(path).observed is None


@pytest.mark.parametrize("format", ["TIFF", "PNG", "GIF", "BMP"])
@pytest.mark.parametrize("hue", [(1, 1, 1), (0, 1, 0), (1, 0.5, 0)])
def test_a_palette_of_one_hue_is_one_channel(path, noise, hue, format):
    values, levels = noise(10, 14), np.random.default_rng(0).permutation(256)
    image = Image.fromarray(np.argsort(levels).astype(np.uint8)[values])
    image.putpalette(np.outer(levels, hue).astype(np.uint8).tobytes())
    image.save(path, format)
    assert_array_equal(read_image(path).pixels, values, strict=True)


def ome_xml(sizes, blocks):
    return (
        '<?xml version="1.0"?><OME UUID="urn:uuid:own"><Image ID="Image:0"><Pixels DimensionOrder="XYCZT" Type="uint8" '
        f'SizeX="14" SizeY="10" SizeZ="1" {sizes} PhysicalSizeX="0.5">{blocks}</Pixels></Image></OME>'
    )


def test_one_file_of_a_long_ome_series_is_its_own_page(path, noise):
    block = '<TiffData FirstT="{0}" IFD="0" PlaneCount="1"><UUID FileName="{0}.tif">urn:uuid:{1}</UUID></TiffData>'
    blocks = "".join(block.format(t, "own" if t == 7 else t) for t in range(20))
    tifffile.imwrite(path, page := noise(10, 14), description=ome_xml('SizeC="1" SizeT="60000"', blocks), metadata=None)
    picture = read_image(path)
    assert_array_equal(picture.pixels, page)
    assert picture.pixel_size == (0.5, 0.5, "µm")
    assert "1 of the 60,000 planes" in picture.notes[0]


@pytest.mark.parametrize(("channels", "count", "axes"), [(1, 5, "YXT"), (2, 6, "YXTC"), (2, 5, "YXT")])
def test_a_stopped_ome_acquisition_gives_the_planes_that_it_has(path, noise, channels, count, axes):
    xml = ome_xml(f'SizeC="{channels}" SizeT="{8 // channels}"', '<TiffData IFD="0" PlaneCount="8"/>')
    tifffile.imwrite(path, pages := noise(count, 10, 14), description=xml, metadata=None)
    picture = read_image(path)
    assert picture.axes == axes
    assert_array_equal(picture.pixels.reshape(10, 14, -1), np.moveaxis(pages, 0, 2))
    assert f"{count} of the 8 planes" in picture.notes[0]


def test_a_dng_is_called_what_it_is(path, noise):
    tifffile.imwrite(path, noise(10, 14), extratags=[(50706, "B", 4, b"\1\4\0\0")])
    with pytest.raises(InputError, match="a DNG, a camera's raw file"):
        read_image(path)
