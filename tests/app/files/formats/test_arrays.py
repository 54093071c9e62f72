"""NumPy and MATLAB files."""

import pickle
from io import BytesIO

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

from patchcore.errors import InputError
from patchscope.files import AmbiguousFile, read_dictionary, read_image, read_upload


def npy(array):
    np.save(stream := BytesIO(), array)
    return stream.getvalue()


def read_array(array, variable=None):
    return read_upload({"array.npy": npy(array)}, variable=variable)


def save_v73(path, variables):
    classes = {"float64": "double", "float32": "single", "bool": "logical", "complex128": "double"}
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            array = np.atleast_2d(value)
            kind = classes.get(array.dtype.name, array.dtype.name)
            file[name] = (array.astype(np.uint8) if kind == "logical" else array).T
            file[name].attrs["MATLAB_class"] = np.bytes_(kind)
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@pytest.fixture(params=["v7", "v7.3"])
def matlab(request, path):
    def save(**variables):
        if request.param == "v7.3":
            save_v73(path, variables)
        else:
            savemat(path, variables, appendmat=False, do_compression=True)
        return path

    return save


def test_fortran_order_and_byte_order_are_undone(noise):
    cube = noise(10, 14, 5, dtype=np.uint16)
    pixels = read_array(np.asfortranarray(cube.astype(">u2"))).pixels
    assert_array_equal(pixels, cube, strict=True)
    assert pixels.flags.c_contiguous
    assert not pixels.flags.writeable


def test_booleans_are_zero_and_one(noise, matlab):
    bits = noise(10, 14) > 127
    for picture in (read_array(bits), read_image(matlab(mask=bits))):
        assert_array_equal(picture.pixels, bits.astype(np.uint8), strict=True)
        assert picture.peak == 1


def test_values_that_are_not_finite_are_missing(noise):
    cube = noise(10, 14, 3, dtype=np.float32)
    cube[1, 2, 0], cube[3, 4, 2] = np.nan, np.inf
    picture = read_array(cube)
    assert np.argwhere(~picture.observed).tolist() == [[1, 2, 0], [3, 4, 2]]
    assert (picture.colour, picture.peak) == (True, None)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.ones((9, 9), complex), "complex"),
        (np.full((9, 9), "a"), "text"),
        (np.zeros((9, 9), "u1,f4"), "records"),
        (np.ones(9), "no image"),
        (np.float64(1), "no image"),
        (np.ones((0, 9)), "no image"),
        (np.full((9, 9), np.nan), "Every pixel is missing"),
    ],
)
def test_arrays_that_are_no_image(array, message):
    with pytest.raises(InputError, match=message):
        read_array(array)


def test_nothing_is_unpickled(path):
    class Touch:
        def __reduce__(self):
            return path.touch, ()

    for data in (npy(np.full((2, 2), Touch())), pickle.dumps(Touch())):
        with pytest.raises(InputError):
            read_upload({"array.npy": data})
        with pytest.raises(InputError):
            read_dictionary(data)
    assert not path.exists()


@pytest.mark.parametrize("shape", [(10, 14, 4), (16, 16, 200), (31, 43, 58), (2, 3, 4), (9, 9, 9), (1, 1)])
def test_bands_come_last(noise, shape):
    array = noise(*shape)
    assert_array_equal(read_array(array).pixels, array)


@pytest.mark.parametrize("shape", [(1, 20, 30), (3, 20, 30), (4, 8, 8), (1, 3, 20, 30)])
def test_a_few_leading_channels_are_bands(noise, shape):
    array = noise(*shape)
    assert_array_equal(read_array(array).pixels, np.moveaxis(array, -3, -1).squeeze())


@pytest.mark.parametrize("shape", [(6, 24, 30), (40, 16, 16)])
def test_a_cube_that_may_be_band_first_asks(noise, shape):
    array = noise(*shape)
    with pytest.raises(AmbiguousFile, match='"bands last", "bands first"'):
        read_array(array)
    assert_array_equal(read_array(array, "bands last").pixels, array)
    assert_array_equal(read_array(array, "bands first").pixels, np.moveaxis(array, 0, 2))


def test_the_band_order_can_always_be_given(noise):
    array = noise(10, 14, 20)
    assert_array_equal(read_array(array, "bands first").pixels, np.moveaxis(array, 0, 2))
    with pytest.raises(AmbiguousFile, match=r'no image "band first".*"bands first"'):
        read_array(array, "band first")


def test_four_axes_open_whole_and_one_image_can_be_named(noise, matlab):
    batch = noise(20, 10, 14, 3)
    movie = matlab(v=np.moveaxis(batch, 0, 3))
    for picture in (read_array(batch), read_image(movie)):
        assert (picture.axes, picture.colour, picture.axes_guessed) == ("YXTC", True, True)
        assert_array_equal(picture.pixels, np.moveaxis(batch, 0, 2))
    assert_array_equal(read_array(batch, "image 7").pixels, batch[7])
    assert_array_equal(read_image(movie, variable="v, image 7").pixels, batch[7])


def test_a_long_list_of_choices_is_cut_short_in_the_message(noise, matlab):
    with pytest.raises(AmbiguousFile, match='up to "v29"') as asked:
        read_image(matlab(**{f"v{index}": noise(9, 9) for index in range(10, 30)}))
    assert pickle.loads(pickle.dumps(asked.value)).choices == [f"v{index}" for index in range(10, 30)]


def test_matlab_takes_the_only_image(noise, matlab):
    cube = noise(10, 14, 5, dtype=np.float32)
    path = matlab(gain=2.0, cube=cube, wavelengths=np.arange(50.0), transform=np.eye(3), none=np.ones((0, 0)))
    assert_array_equal(read_image(path).pixels, cube, strict=True)
    assert_array_equal(read_image(path, variable="transform").pixels, np.eye(3))


def test_matlab_asks_among_several_images(noise, matlab):
    labels = noise(10, 14)
    path = matlab(cube=noise(10, 14, 5), labels=labels)
    for variable in (None, "absent"):
        with pytest.raises(AmbiguousFile, match='"cube", "labels"') as asked:
            read_image(path, variable=variable)
        assert asked.value.choices == ["cube", "labels"]
    assert_array_equal(read_image(path, variable="labels").pixels, labels)


@pytest.mark.parametrize("transposed", [False, True])
def test_unmixing_files_are_folded(noise, matlab, transposed):
    cube = noise(10, 14, 20, dtype=np.uint16)
    spectra = cube.reshape(140, 20, order="F")
    path = matlab(Y=spectra if transposed else spectra.T, M=np.ones((20, 4)), nRow=10.0, nCol=14.0)
    assert_array_equal(read_image(path).pixels, cube, strict=True)


def test_matlab_refuses_complex_values_and_files_without_a_matrix(matlab):
    with pytest.raises(InputError, match="complex"):
        read_image(matlab(field=np.full((9, 9), 1j)))
    with pytest.raises(InputError, match="no numeric matrix"):
        read_image(matlab(gain=2.0))


def test_a_byte_that_crashes_scipy_gets_a_sentence(path):
    savemat(path, {"a": np.ones((9, 9))}, appendmat=False)
    data = bytearray(path.read_bytes())
    data[-9 * 9 * 8 - 8] = 14  # the values' type, now one that has no dtype
    with pytest.raises(InputError, match="damaged"):
        read_upload({"image.mat": bytes(data)})


def test_matlab_doubles_stored_as_bytes_are_doubles(path, noise):
    savemat(path, {"a": (pixels := noise(9, 9))}, appendmat=False)
    data = bytearray(path.read_bytes())
    data[144] = 6  # the array's class, now double
    assert_array_equal(read_upload({"image.mat": bytes(data)}).pixels, pixels.astype(float), strict=True)


def test_matlab_text_cells_and_structs_are_passed_over(path, noise):
    image = noise(10, 14)
    others = {"names": ["a" * 12] * 12, "cells": np.full((9, 9), 1.0, object), "settings": {"gain": 2}}
    savemat(path, {"image": image, **others}, appendmat=False)
    assert_array_equal(read_image(path).pixels, image)


@pytest.mark.parametrize("way", ["link", "soft link", "storage", "virtual"])
def test_hdf5_never_reads_other_files(tmp_path, path, way):
    save_v73(other := tmp_path / "other.mat", {"image": np.ones((9, 9))})
    save_v73(path, {})
    with h5py.File(path, "r+") as file:
        if way == "storage":
            file.create_dataset("image", (9, 9), "u1", external=[(other, 0, 81)])
        elif way == "virtual":
            layout = h5py.VirtualLayout((9, 9), "f8")
            layout[:] = h5py.VirtualSource(other, "image", (9, 9))
            file.create_virtual_dataset("image", layout)
        else:
            file["group/link"] = h5py.ExternalLink(other, "image")
            file["image"] = h5py.ExternalLink(other, "image") if way == "link" else h5py.SoftLink("/group/link")
    with h5py.File(path) as file:
        assert file["image"][()].any()
    with pytest.raises(InputError, match="no numeric matrix"):
        read_image(path, variable="image")


def test_dictionaries(noise):
    atoms = noise(5, 64, dtype=np.float32)
    assert_array_equal(read_dictionary(npy(atoms)), atoms.astype(float), strict=True)
    for data, message in [(npy(atoms[0]), "each row"), (npy(atoms * np.nan), "NaN"), (b"", r"not a \.npy")]:
        with pytest.raises(InputError, match=message):
            read_dictionary(data)
