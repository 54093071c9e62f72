"""Microscopes' own files: real ones from the data folder, and those that the tests can write."""

import struct
import sys

import h5py
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

from patchcore.errors import InputError
from patchscope.files import AmbiguousFile, encode_result, read_image, read_upload, result_name
from patchscope.files.formats.instruments import electron

# File, variable, axes, shape and pixel size, as the instruments' own libraries report them.
REAL = [
    ("test_STEM_image.dm3", None, "YX", (68, 68), "0.2485 nm"),
    ("inpystem_haadf_ref.dm4", None, "YX", (512, 512), "0.05859 nm"),
    ("EELS_SI.dm4", None, "YXC", (2, 2, 2048), "1.992 nm"),
    ("HAADFscan.mrc", None, "YX", (16, 16), "5.679 nm"),
    ("64x64_TEM_images_acquire_1.ser", None, "YX", (64, 64), "6.282 nm"),
    ("fei_example_tem_stack.emd", None, "YXT", (3, 3, 2), "8.173 pm"),
    ("bcf_v2_50x50px.bcf", "EDX", "YXC", (50, 50, 2048), "11.81 nm"),
    ("CuZn_EELS_mapping_tutorial.hspy", None, "YXC", (50, 40, 162), "0.9214 nm"),
    ("test_ADF_cropped.hdf5", None, "YX", (400, 380), "0.009326"),
    ("xz-example.lif", "xzt", "YXTC", (128, 128, 20, 2), "140.3 nm"),
    ("FEI-Helios-Ebeam-16bits.tif", None, "YX", (471, 512), "3.372 µm"),
    ("test_tiff_Zeiss_SEM_512pix.tif", None, "YX", (384, 512), "11.65 nm"),
    ("test_loading_image_saved_with_imageJ_stack.tif", None, "YXZ", (68, 68, 2), "0.1687 µm"),
]


@pytest.mark.parametrize(("name", "variable", "axes", "shape", "size"), REAL)
def test_real_files_open_and_become_calibrated_tiffs(data_folder, name, variable, axes, shape, size):
    path = data_folder / "files" / "instruments" / name
    picture = read_image(path, variable=variable)
    uploaded = read_upload({"no suffix": path.read_bytes()}, variable=variable)
    saved = encode_result(picture.pixels, picture, "tiff")
    for one in (picture, uploaded, read_upload(saved.files)):
        assert (one.axes, one.pixels.shape, str(one.pixel_size)) == (axes, shape, size)
        assert_array_equal(one.pixels, picture.pixels)
        assert not picture.band_positions or np.allclose(one.band_positions.values, picture.band_positions.values)
    assert result_name(name, picture).endswith((".tif", ".tiff", ".mrc"))


@pytest.mark.parametrize(("name", "variable"), [row[:2] for row in REAL])
def test_real_files_cut_short_are_refused_or_whole(data_folder, capfd, name, variable):
    data = (data_folder / "files" / "instruments" / name).read_bytes()
    whole, refused = read_upload({name: data}, variable=variable).pixels, 0
    for share in (0.001, 0.2, 0.6, 0.99):
        try:
            assert_array_equal(read_upload({name: data[: int(share * len(data))]}, variable=variable).pixels, whole)
        except InputError as error:
            refused += "truncated" in str(error)
    assert refused >= 2
    assert capfd.readouterr() == ("", "")


def test_several_images_are_a_question(data_folder):
    for name, choices in [("bcf_v2_50x50px.bcf", 3), ("xz-example.lif", 3)]:
        with pytest.raises(AmbiguousFile) as asked:
            read_image(data_folder / "files" / "instruments" / name)
        assert len(asked.value.choices) == choices


def test_without_the_extra_the_message_gives_the_command(monkeypatch):
    monkeypatch.setattr(electron, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'SER files need .* pip install "\.\[microscopy\]"'):
        read_upload({"image.ser": b"II\x97\x01"})


@pytest.mark.parametrize("format", ["hspy", "emd"])
def test_a_spectrum_image_that_rosettasciio_wrote(tmp_path, noise, format):
    cube = noise(10, 14, 20, dtype=np.uint16)
    axes = [
        {"name": name, "size": size, "scale": scale, "offset": 5.0, "units": unit, "navigate": unit == "nm"}
        for name, size, scale, unit in [("y", 10, 2.0, "nm"), ("x", 14, 2.0, "nm"), ("Energy", 20, 0.5, "eV")]
    ]
    signal = {
        **{"data": cube, "axes": axes, "metadata": {"General": {"title": "Map"}, "Signal": {"signal_type": ""}}},
        **{key: {} for key in ("original_metadata", "learning_results", "models", "tmp_parameters")},
        **{"attributes": {"_lazy": False}, "package_info": {"name": "tests", "version": "1"}},
    }
    pytest.importorskip(f"rsciio.{format}").file_writer(str(path := tmp_path / f"map.{format}"), signal)
    picture = read_image(path)
    assert_array_equal(picture.pixels, cube, strict=True)
    assert (picture.pixel_size, picture.band_positions.values[:2]) == ((2, 2, "nm"), (5, 5.5))
    with h5py.File(path, "r+") as file:
        file["elsewhere"] = h5py.ExternalLink("other.h5", "/")
    if format == "emd":
        with pytest.raises(InputError, match="other files"):
            read_image(path)


def test_plain_hdf5(path, noise):
    with h5py.File(path, "w") as file:
        file["t0/raw"], file["t0/angles"], file["affine"] = noise(6, 10, 14), np.arange(50), np.eye(4)
        file["t0/raw"].attrs["element_size_um"] = 2, 0.5, 0.5
    picture = read_image(path)
    assert (picture.axes, picture.pixel_size, picture.metadata.steps) == ("YXZ", (0.5, 0.5, "µm"), {"Z": (2, "µm")})
    with h5py.File(path, "r+") as file:
        file["movie"] = noise(6, 12, 12)
    with pytest.raises(AmbiguousFile, match='"movie", "t0/raw"'):
        read_image(path)
    assert read_image(path, variable="movie").axes == "YXT"


@pytest.mark.parametrize(
    ("tag", "size"),
    [
        ((34682, "s", 0, "[Scan]\r\nPixelWidth=2e-09\r\nPixelHeight=2e-09\r\n"), (2, 2, "nm")),
        ((50431, "B", 40, b"PixelSizeX=3.5e-08\nPixelSizeY=3.5e-08\n\0\0"), (35, 35, "nm")),
    ],
)
def test_vendors_tags_give_the_pixel_size_and_are_kept(tmp_path, path, noise, tag, size):
    tifffile.imwrite(path, noise(10, 14), extratags=[tag], metadata=None)
    picture = read_image(path)
    assert picture.pixel_size == size
    (tmp_path / "result").write_bytes(*encode_result(picture.pixels, picture, "tiff").files.values())
    with tifffile.TiffFile(tmp_path / "result") as saved, tifffile.TiffFile(path) as original:
        assert saved.pages.first.tags[tag[0]].value == original.pages.first.tags[tag[0]].value
        assert (saved.imagej_metadata["unit"], 1 / saved.pages.first.resolution[0]) == ("nm", pytest.approx(size[0]))


def test_a_ser_file_is_checked_before_its_library_reads_it(data_folder):
    data = (data_folder / "files" / "instruments" / "64x64_TEM_images_acquire_1.ser").read_bytes()
    with pytest.raises(InputError, match="250 megapixels"):
        read_upload({"a.ser": data.replace(struct.pack("<II", 64, 64), struct.pack("<II", 20_000, 20_000))})
    assert read_upload({"a.ser": data}).notes == ()


def test_veloxs_images_open_without_the_library_for_its_eds_events(data_folder, path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sparse", None)
    path.write_bytes((data_folder / "files" / "instruments" / "fei_example_tem_stack.emd").read_bytes())
    with h5py.File(path, "r+") as file:
        file.create_group("Data/SpectrumImage")
    picture = read_image(path)
    assert picture.pixels.shape[:2] == (3, 3)
    assert "pip install sparse" in picture.notes[0]
