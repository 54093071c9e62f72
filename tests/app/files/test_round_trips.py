"""A result keeps what its input's file had. Each is read back with the format's own library."""

from io import StringIO

import mrcfile
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image, ImageCms, PngImagePlugin
from spectral.io import envi

from patchcore.box import Box
from patchcore.errors import InputError
from patchscope.files import (
    as_saved,
    encode_result,
    open_image,
    read_image,
    read_upload,
    result_name,
    save_result,
    saving_notes,
)

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
GEO_KEYS = (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1, 3072, 0, 1, 32633)
GEO_TAGS = [(33550, "d", 3, (30, 30, 0)), (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0)), (34735, "H", 16, GEO_KEYS)]
ENVI_HEADER = """ENVI
description = {A field} by us
samples = 14
lines = 10
bands = 4
data type = 2
interleave = bil
data ignore value = -9999
wavelength units = Nanometers
wavelength = {400.5, 500,
 600, 700} ; calibrated in May
band names = {Blue, Green, Water, Red}
bbl = {1, 1, 0, 1}
data gain values = {0.1, 0.2, 0.3, 0.4}
data offset values = {1, 2, 3, 4}
map info = {UTM, 1, 1, 500000, 4000000, 30, 30, 33, North, WGS-84, units=Meters}
"""


@pytest.fixture
def resaved(path):
    """Saves the file at `path` again as an unchanged result, and gives the new file and the notes."""

    def save(name, change=lambda pixels: pixels, box=None, **options):
        picture = read_image(path).cropped(box) if box else read_image(path)
        saved = save_result(path.with_name(name), change(picture.pixels.astype(float)), picture, **options)
        return path.with_name(name), " ".join(saved.notes)

    return save


@pytest.mark.parametrize("dtype", ["same", "float32"])
def test_an_imagej_hyperstack(path, noise, resaved, dtype):
    entries = {
        **{"unit": "micron", "spacing": 0.5, "finterval": 2.5, "mode": "composite", "Info": "Objective: 63×"},
        **{"Labels": ["DAPI", "GFP"] * 12, "Ranges": (0.0, 9.0, 1.0, 8.0)},
    }
    stack, tables = noise(3, 4, 2, 10, 14, dtype=np.uint16), [noise(3, 256), noise(3, 256)]
    metadata = {"axes": "TZCYX", "LUTs": tables, **entries}
    tifffile.imwrite(path, stack, imagej=True, resolution=(40, 20), metadata=metadata, byteorder=">")
    picture = read_image(path)
    assert (picture.pixel_size, picture.channel_names) == ((25, 50, "nm"), ("DAPI", "GFP"))
    result, notes = resaved("result.tif", dtype=dtype)
    with tifffile.TiffFile(result) as tiff:
        assert (tiff.series[0].axes, tiff.pages.first.resolution, notes) == ("TZCYX", (40, 20), "")
        assert {key: tiff.imagej_metadata[key] for key in entries} == entries
        assert_array_equal(tiff.imagej_metadata["LUTs"], tables)
        assert_array_equal(tiff.asarray(), stack)
    plane = picture.plane(t=1, z=2)
    again = read_upload(encode_result(plane.pixels, plane, "tiff").files)
    assert (again.axes, again.channel_names, again.pixel_size) == ("YXC", ("DAPI", "GFP"), picture.pixel_size)


@pytest.mark.parametrize("dtype", ["same", "float32"])
@pytest.mark.parametrize("axes", ["TZCYX", "CTZYX"])
def test_an_ome_tiff(path, noise, resaved, axes, dtype):
    stack = noise(*({"T": 3, "Z": 4, "C": 2, "Y": 10, "X": 14}[axis] for axis in axes), dtype=np.uint16)
    channels = {"Name": ["α-tubulin", "<GFP>"], "EmissionWavelength": [460.0, 510.0]}
    calibration = {"PhysicalSizeX": 0.1, "PhysicalSizeY": 0.1, "PhysicalSizeZ": 0.4, "TimeIncrement": 2.0}
    metadata = {"axes": axes, "Name": "Embryo", "Channel": channels, "Plane": {"DeltaT": [1.0] * 24}, **calibration}
    tifffile.imwrite(path, stack, ome=True, photometric="minisblack", metadata=metadata)
    result, notes = resaved("result.tif", dtype=dtype)
    with tifffile.TiffFile(result) as tiff:
        assert (tiff.series[0].axes, tiff.series[0].name, notes) == (axes, "Embryo", "")
        assert_array_equal(tiff.asarray(), stack.astype(np.uint16 if dtype == "same" else dtype), strict=True)
        pixels = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Pixels"]
    assert {key: pixels[key] for key in calibration} == calibration
    assert {key: [channel[key] for channel in pixels["Channel"]] for key in channels} == channels
    assert len(pixels["Plane"]) == 24


def test_imagejs_signed_values(path, resaved):
    values = np.arange(-944, -804).reshape(10, 14)
    calibration = {"cf": 0, "c0": -32768.0, "c1": 1.0, "vunit": "HU"}
    tifffile.imwrite(path, (values + 2**15).astype(np.uint16), imagej=True, metadata=calibration)
    assert_array_equal(read_image(path).pixels, values.astype(np.int16), strict=True)
    with tifffile.TiffFile(resaved("result.tif")[0]) as tiff:
        assert {key: tiff.imagej_metadata[key] for key in calibration} == calibration
        assert_array_equal(tiff.asarray(), values + 2**15)
    with tifffile.TiffFile(resaved("floats.tif", dtype="float32")[0]) as tiff:
        assert "c0" not in tiff.imagej_metadata
        assert_array_equal(tiff.asarray(), values)


def test_lookup_tables_change_no_value_and_come_back(path, noise, resaved):
    tifffile.imwrite(path, values := noise(10, 14, dtype=np.uint16), imagej=True, photometric="miniswhite")
    assert_array_equal(read_image(path).pixels, values)
    with tifffile.TiffFile(resaved("inverted.tif")[0]) as tiff:
        assert tiff.pages.first.photometric == tifffile.PHOTOMETRIC.MINISWHITE
        assert_array_equal(tiff.asarray(), values)
    amber = np.outer([257, 128, 0], np.arange(256)).astype(np.uint16)
    for flavour in (False, True):
        tifffile.imwrite(path, values := noise(10, 14), colormap=amber, imagej=flavour)
        assert_array_equal(read_image(path).pixels, values)
        with tifffile.TiffFile(resaved(f"{flavour}.tif")[0]) as tiff:
            assert_array_equal(tiff.pages.first.colormap, amber)
            assert_array_equal(tiff.asarray(), values)


@pytest.mark.parametrize(("planarconfig", "shape"), [("contig", (10, 14, 5)), ("separate", (5, 10, 14))])
def test_a_geotiff(path, noise, resaved, planarconfig, shape):
    scene = np.maximum(noise(*shape, dtype=np.uint16), 1)
    scene[2, 3, 4] = 0
    tags = [*GEO_TAGS, (42113, "s", 0, "0")]
    options = {"photometric": "minisblack", "planarconfig": planarconfig, "metadata": None, "byteorder": ">"}
    tifffile.imwrite(path, scene, extratags=tags, **options)
    assert read_image(path).pixel_size == (30, 30, "m")
    result, notes = resaved("result.tif", lambda pixels: np.where(pixels == 0, 77, pixels))
    with tifffile.TiffFile(result) as tiff, tifffile.TiffFile(path) as original:
        assert (tiff.geotiff_metadata, tiff.pages.first.tags[42113].value, notes) == (
            original.geotiff_metadata,
            "0",
            "",
        )
        assert_array_equal(tiff.asarray(), scene, strict=True)
    with tifffile.TiffFile(resaved("crop.tif", box=Box(4, 2, 12, 10))[0]) as tiff:
        assert tiff.geotiff_metadata["ModelTiepoint"] == [-4, -2, 0, 5e5, 4e6, 0]
    assert tifffile.imread(resaved("dark.tif", np.zeros_like, dtype="same")[0]).sum() == scene.size - 1
    assert tifffile.imread(resaved("filled.tif", np.ones_like, filled=True)[0]).all()
    assert "cannot hold the pixel size or georeferencing" in resaved("result.npy")[1]


def test_an_envi_cube(tmp_path, noise):
    cube = np.abs(noise(10, 14, 4, dtype=np.int16) // 2)
    cube[1, 2] = -9999
    picture = read_upload({"a.hdr": ENVI_HEADER.encode(), "a.img": cube.transpose(0, 2, 1).tobytes()})
    assert_array_equal(picture.observed, (cube != -9999) & [True, True, False, True])
    assert (picture.band_positions.values, picture.band_positions.title) == ((400.5, 500, 600, 700), "Wavelength (nm)")
    assert not save_result(tmp_path / "b.hdr", cube + 1.0, picture).notes
    saved = envi.open(tmp_path / "b.hdr")
    assert_array_equal(saved.open_memmap(), cube + picture.observed, strict=True)
    assert (saved.bands.centers, saved.bands.band_unit) == ([400.5, 500, 600, 700], "Nanometers")
    expected = {
        **{"interleave": "bil", "bbl": [1, 1, 0, 1], "data ignore value": "-9999", "description": "A field"},
        **{"band names": ["Blue", "Green", "Water", "Red"], "data gain values": ["0.1", "0.2", "0.3", "0.4"]},
    }
    assert {key: saved.metadata[key] for key in expected} == expected
    crop = picture.cropped(Box(4, 2, 12, 10))
    save_result(tmp_path / "c.dat", crop.pixels, crop)
    assert envi.open(tmp_path / "c.hdr").metadata["map info"][:4] == ["UTM", "-3", "-1", "500000"]
    with pytest.raises(InputError, match=r"header of c\.dat"):
        save_result(tmp_path / "c.raw", crop.pixels, crop, force=True)
    as_tiff = read_upload(encode_result(cube, picture, "tiff").files)
    assert_array_equal(as_tiff.observed, cube != -9999)
    assert (as_tiff.band_positions, as_tiff.pixel_size) == (picture.band_positions, picture.pixel_size)


@pytest.mark.parametrize(("is_volume", "axes"), [(True, "YXZ"), (False, "YXT")])
def test_mrc(path, noise, resaved, is_volume, axes):
    with mrcfile.new(path, values := noise(6, 10, 14, dtype=np.int16)) as mrc:
        mrc.set_volume() if is_volume else mrc.set_image_stack()
        mrc.voxel_size, mrc.header.origin = (1.5, 1.5, 4 if is_volume else 1.5), (1, 2, 3)
    assert (read_image(path).axes, read_image(path).pixel_size) == (axes, (0.15, 0.15, "nm"))
    result, notes = resaved("result.mrc")
    assert mrcfile.validate(result, StringIO())
    with mrcfile.open(result) as saved, mrcfile.open(path) as mrc:
        assert_array_equal(saved.data, values, strict=True)
        assert (saved.voxel_size, saved.header.origin) == (mrc.voxel_size, mrc.header.origin)
        assert (saved.is_volume(), notes) == (is_volume, "")


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
def test_a_photograph(path, resaved, format, suffix):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Make: "Acme", ExifTags.Base.Orientation: 6})
    exif.update({ExifTags.IFD.Exif: {ExifTags.Base.ISOSpeedRatings: 3200}, ExifTags.IFD.GPSInfo: {1: "N"}})
    ramp = np.dstack([np.add.outer(np.arange(16), np.arange(24)) * 4 + tint for tint in (0, 20, 40)]).astype(np.uint8)
    Image.fromarray(ramp).save(path, format, exif=exif.tobytes(), icc_profile=PROFILE, dpi=(300, 200))
    result, notes = resaved(f"result.{suffix}")
    with Image.open(result) as saved:
        tags = saved.getexif()
        assert (tags[ExifTags.Base.Make], tags.get(ExifTags.Base.Orientation, 1)) == ("Acme", 1)
        assert tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.ISOSpeedRatings] == 3200
        assert tags.get_ifd(ExifTags.IFD.GPSInfo)[1] == "N"
        assert saved.info["icc_profile"] == PROFILE
        assert_allclose(np.array(saved.info["dpi"], float), (200, 300), atol=0.02)
        assert_allclose(saved, read_image(path).pixels, atol=3 if suffix == "jpg" else 0)
    assert ("lossy" in notes) == (suffix == "jpg")


def test_a_pngs_text_is_kept_and_its_loss_is_named(path, noise, resaved):
    (text := PngImagePlugin.PngInfo()).add_text("Author", "Å. Berg")
    Image.fromarray(noise(10, 14)).save(path, "PNG", pnginfo=text)
    assert Image.open(resaved("result.png")[0]).text["Author"] == "Å. Berg"
    assert resaved("result.tif")[1] == "TIFF cannot hold the PNG text."


@pytest.mark.parametrize("channels", [2, 4])
def test_a_cut_out_stays_transparent_until_it_is_filled(path, noise, resaved, channels):
    cut_out = noise(10, 14, channels)
    cut_out[..., -1], cut_out[:3, :, -1], cut_out[3, :, -1] = 255, 0, 128
    Image.fromarray(cut_out).save(path, "PNG")
    for name in ("result.png", "result.tif"):
        result, notes = resaved(name, lambda pixels: np.where(np.indices(pixels.shape)[0] < 3, 9, pixels))
        assert_array_equal(Image.open(result), cut_out)
        assert not notes
    assert_array_equal(read_image(resaved("floats.tif", dtype="float32")[0]).observed, read_image(path).observed)
    assert np.asarray(Image.open(resaved("filled.png", filled=True)[0]))[:5, 0, -1].tolist() == [255] * 3 + [128, 255]
    result, notes = resaved("result.npy")
    assert_array_equal(np.isnan(np.load(result)), ~read_image(path).observed)
    assert "NaN" in notes
    assert "JPEG cannot hold the transparency" in resaved("result.jpg")[1]


def test_nan_stays_nan(path, noise, resaved):
    values = noise(10, 14, dtype=np.float32)
    values[2, 3] = np.nan
    tifffile.imwrite(path, values)
    assert_array_equal(tifffile.imread(resaved("result.tif", np.nan_to_num)[0]), values, strict=True)
    assert np.isfinite(tifffile.imread(resaved("filled.tif", np.nan_to_num, filled=True)[0])).all()


@pytest.mark.parametrize(("shape", "axes"), [((3, 20, 30), None), ((6, 20, 30), "TYX"), ((5, 2, 10, 14), None)])
def test_an_array_keeps_its_order(tmp_path, noise, shape, axes):
    np.save(tmp_path / "array.npy", array := noise(*shape))
    picture = read_image(tmp_path / "array.npy", axes=axes)
    save_result(tmp_path / "result.npy", picture.pixels / 1, picture)
    assert_array_equal(np.load(tmp_path / "result.npy"), array, strict=True)


def test_faint_counts_are_saved_as_floats_and_a_photograph_is_not(path, noise, resaved):
    rates = noise(10, 14, dtype=np.float32) ** 4
    Image.fromarray(noise(10, 14)).save(path, "PNG")
    picture = read_image(path)
    result, notes = resaved("counts.tif", lambda _: rates)
    assert_array_equal(tifffile.imread(result), rates, strict=True)
    assert_array_equal(as_saved(rates, picture).pixels, rates, strict=True)
    assert notes.startswith("Saved as float32, because rounding to uint8 would lose")
    assert saving_notes(rates, picture, "tiff") == (notes,)
    assert [result_name("a.png", picture, image=image) for image in (rates, picture.pixels)] == ["a.tiff", "a.png"]
    result, notes = resaved("rounded.tif", lambda _: rates, dtype="same")
    assert (tifffile.imread(result).dtype, notes.startswith("Rounding to uint8 loses")) == (np.uint8, True)
    assert "save as TIFF" in resaved("counts.png", lambda _: rates)[1]
    result, notes = resaved("photograph.tif", lambda pixels: pixels + noise(10, 14, dtype=np.float32) - 0.5)
    assert (tifffile.imread(result).dtype, notes) == (np.uint8, "")
    assert "are clipped" in resaved("clipped.tif", lambda pixels: pixels - 100, dtype="uint16")[1]


@pytest.mark.parametrize("rate", [0.03, 0.3, 1.6])
def test_faint_counts_keep_their_local_means_in_a_png(path, noise, resaved, rate):
    Image.fromarray(noise(64, 64)).save(path, "PNG")
    rates = np.tile(np.repeat([rate, 3.0], 32), (64, 1))
    result, notes = resaved("counts.png", lambda _: rates)
    counts = np.asarray(Image.open(result))
    assert notes.startswith("Dithered")
    assert counts[:32, :32].mean() == pytest.approx(rate, abs=0.005)
    assert_array_equal(counts[:, 32:], 3)
    assert_array_equal(as_saved(rates, read_image(path), format="png").pixels, counts)


def test_a_tinted_png_keeps_its_tint_and_its_values(path, noise, resaved):
    tinted = Image.fromarray(levels := noise(10, 14))
    tinted.putpalette([value for level in range(256) for value in (0, level, level)])
    tinted.save(path, "PNG")
    result, notes = resaved("tinted.png", lambda pixels: pixels)
    assert not notes
    assert_array_equal(Image.open(result).convert("RGB"), tinted.convert("RGB"))
    assert_array_equal(read_image(result).pixels, levels)


def test_no_data_in_a_later_plane_of_a_stack_on_disk_stays_missing(path, noise, tmp_path):
    movie = noise(5, 10, 14).astype(np.int16)
    movie[3, :2] = -9999
    tifffile.imwrite(path, movie, extratags=[(42113, "s", 0, "-9999", True)], metadata={"axes": "TYX"})
    with open_image(path) as stack:
        save_result(tmp_path / "result.npy", np.moveaxis(movie, 0, 2), stack)
    assert_array_equal(np.isnan(np.load(tmp_path / "result.npy")), np.moveaxis(movie == -9999, 0, 2))


def test_a_stack_beyond_four_gigabytes_is_a_calibrated_bigtiff(path, noise, resaved, monkeypatch):
    monkeypatch.setattr("patchscope.files.writers.tiff.CLASSIC_BYTES", 100)
    metadata = {"axes": "TYX", "unit": "nm"}
    tifffile.imwrite(path, movie := noise(5, 10, 14), imagej=True, resolution=(2, 2), metadata=metadata)
    with tifffile.TiffFile(result := resaved("result.tif")[0]) as tiff:
        assert (tiff.is_bigtiff, tiff.series[0].axes, read_image(result).pixel_size) == (True, "TYX", (0.5, 0.5, "nm"))
        assert_array_equal(tiff.asarray(), movie)


@pytest.mark.parametrize("endian", "<>")
@pytest.mark.parametrize("carrier", ["exif", "text"])
def test_a_turned_picture_is_not_turned_again(path, noise, resaved, endian, carrier):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif.endian, exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Make] = endian, 8, "Acme"
    text.add_text("Raw profile type exif", f"\nexif\n{len(exif.tobytes()):8}\n{exif.tobytes().hex()}\n")
    Image.fromarray(noise(10, 14)).save(path, "PNG", **({"exif": exif} if carrier == "exif" else {"pnginfo": text}))
    result, _ = resaved("result.png")
    assert read_image(result).pixels.shape == read_image(path).pixels.shape == (14, 10)
    assert Image.open(result).getexif()[ExifTags.Base.Make] == "Acme"


def test_damaged_exif_stops_no_saving(path, noise, resaved):
    Image.fromarray(noise(10, 14)).save(path, "JPEG", exif=b"Exif\0\0broken")
    assert "cannot hold the EXIF" in resaved("result.tif")[1]


def test_a_description_and_tifffiles_entries_are_kept(path, noise, resaved):
    tifffile.imwrite(path, noise(6, 10, 14), description="Well B2", metadata={"axes": "ZYX", "laser": 488})
    with tifffile.TiffFile(resaved("result.tif")[0]) as tiff:
        assert (tiff.pages.first.description, tiff.series[0].axes) == ("Well B2", "ZYX")
        assert tiff.shaped_metadata[0]["laser"] == 488


def test_gdals_mask_page_and_band_names(path, noise, resaved):
    items = "".join(f'<Item name="DESCRIPTION" sample="{band}">B{band}</Item>' for band in range(5))
    scene, mask, xml = noise(10, 14, 5, dtype=np.float32), noise(10, 14) > 50, f"<GDALMetadata>{items}</GDALMetadata>"
    with tifffile.TiffWriter(path) as tiff:
        tags = [*GEO_TAGS, (42112, "s", 0, xml)]
        tiff.write(scene, photometric="minisblack", planarconfig="contig", extratags=tags, metadata=None)
        tiff.write(mask, photometric="mask", subfiletype=4, metadata=None)
    assert read_image(path).channel_names == ("B0", "B1", "B2", "B3", "B4")
    with tifffile.TiffFile(resaved("result.tif")[0]) as tiff:
        assert (tiff.pages[1].is_mask, tiff.pages.first.tags[42112].count) == (True, len(xml) + 1)
        assert_array_equal(tiff.pages[0].asarray(), scene)
        assert_array_equal(tiff.pages[1].asarray(), mask)
