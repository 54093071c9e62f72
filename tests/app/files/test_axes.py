"""Named axes, planes, and stacks that are read in pieces."""

import h5py
import mrcfile
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

from patchcore.box import Box
from patchcore.errors import InputError
from patchscope.files import AmbiguousFile, TooLarge, as_mask, limits, open_image, read_image, save_result

SIZES = {"T": 3, "Z": 5, "C": 2, "Y": 10, "X": 14}


def as_read(array, axes):
    return array.transpose([axes.index(axis) for axis in "YXTZC" if axis in axes])


def stack_of(noise, axes):
    return noise(*(SIZES[axis] for axis in axes), dtype=np.uint16)


def save(path, stack, axes, way):
    if way == "npy":
        with path.open("wb") as stream:
            np.save(stream, stack)
    elif way == "hdf5":
        with h5py.File(path, "w") as file:
            file.create_dataset("group/stack", data=stack, chunks=(1, *stack.shape[1:])).attrs["axes"] = axes.lower()
    elif way == "mrc":
        mrcfile.write(path, stack)
    else:
        options = {"zlib": {"compression": "zlib"}, "truncated": {"imagej": True, "truncate": True}, "shaped": {}}
        tifffile.imwrite(
            path, stack, photometric="minisblack", metadata={"axes": axes}, **options.get(way, {way: True})
        )


@pytest.mark.parametrize("way", ["imagej", "ome", "shaped", "hdf5"])
@pytest.mark.parametrize("axes", ["TYX", "ZYX", "CYX", "TCYX", "TZYX", "TZCYX"])
def test_axes_keep_the_files_names(path, noise, axes, way):
    save(path, stack := stack_of(noise, axes), axes, way)
    picture = read_image(path)
    assert picture.axes == "YX" + axes[:-2]
    assert_array_equal(picture.pixels, as_read(stack, axes), strict=True)
    assert (picture.axes_guessed, picture.notes, picture.pixels.flags.writeable) == (False, (), False)


@pytest.mark.parametrize("axes", ["tyx", "czyx", "xyz", "yxt"])
def test_axes_in_lower_case_and_in_any_order(path, noise, axes):
    save(path, stack := stack_of(noise, axes.upper()), axes, "shaped")
    assert_array_equal(read_image(path).pixels, as_read(stack, axes.upper()))


def test_a_long_movie_opens(path, noise):
    tifffile.imwrite(path, noise(9_000, 8, 10), imagej=True, truncate=True, metadata={"axes": "TYX"})
    assert read_image(path).sizes == {"Y": 8, "X": 10, "T": 9_000}


@pytest.mark.parametrize("metadata", [None, {}])
def test_unnamed_pages_are_frames_until_the_user_says(path, noise, metadata):
    tifffile.imwrite(path, noise(6, 10, 14), metadata=metadata)
    guess = read_image(path)
    assert (guess.axes, guess.axes_guessed) == ("YXT", True)
    assert "taken as 6 frames" in guess.notes[0]
    for said in ("Z", "zyx", "C"):
        for picture in (read_image(path, axes=said), guess.with_axes(said)):
            assert (picture.axes, picture.axes_guessed, picture.notes) == (f"YX{said[0].upper()}", False, ())
            assert_array_equal(picture.pixels, guess.pixels)
    for said in ("TZ", "Q", "YX"):
        with pytest.raises(InputError, match=r"do not fit.* 6 values"):
            read_image(path, axes=said)


def test_the_users_axes_answer_an_arrays_question(path, noise):
    save(path, movie := noise(30, 12, 12), "", "npy")
    with pytest.raises(AmbiguousFile, match="frames first"):
        read_image(path)
    for picture in (
        read_image(path, axes="TYX"),
        read_image(path, axes="T"),
        read_image(path, variable="frames first"),
    ):
        assert picture.axes == "YXT"
        assert_array_equal(picture.pixels, as_read(movie, "TYX"))
    assert_array_equal(read_image(path, axes="YZX").pixels, as_read(movie, "YZX"))


def test_renaming_two_axes_reorders_them(path, noise):
    save(path, stack := stack_of(noise, "ZCYX"), "ZCYX", "imagej")
    for picture in (read_image(path, axes="CTYX"), read_image(path).with_axes("YXCT")):
        assert picture.axes == "YXTC"
        assert_array_equal(picture.pixels, as_read(stack, "CTYX"))


def test_planes_and_crops(path, noise):
    stack = stack_of(noise, "TZCYX").astype(np.float32)
    stack[2, 4, 1, 3, 5] = np.nan
    save(path, stack, "TZCYX", "imagej")
    picture = read_image(path)
    assert picture.plane(t=1, z=4).observed is None
    part = picture.cropped(Box(2, 1, 9, 8)).plane(t=2, z=4)
    assert (part.axes, part.plane() is part) == ("YXC", True)
    assert_array_equal(part.pixels, as_read(stack[2, 4, :, 1:8, 2:9], "CYX"))
    assert np.argwhere(~part.observed).tolist() == [[2, 3, 1]]
    with pytest.raises(InputError, match="from 0 to 2"):
        picture.plane(t=3)


@pytest.mark.parametrize("way", ["imagej", "truncated", "ome", "zlib", "hdf5", "mrc", "npy"])
def test_a_stack_over_the_limit_is_read_and_saved_in_pieces(tmp_path, path, noise, monkeypatch, way):
    save(path, stack := stack_of(noise, "TZYX"), "TZYX", way)
    whole = as_read(stack, "TZYX")
    monkeypatch.setattr(limits, "MAX_BYTES", stack.nbytes - 1)
    with pytest.raises(TooLarge):
        read_image(path)
    with open_image(path, axes="TZYX") as stored:
        assert (stored.axes, stored.shape, stored.dtype) == ("YXTZ", whole.shape, np.uint16)
        assert_array_equal(stored.read(T=slice(1, 2), Y=slice(2, 7)).pixels, whole[2:7, :, 1:2])
        save_result(tmp_path / "result.tif", whole / 1, stored)
    assert_array_equal(tifffile.imread(tmp_path / "result.tif"), stack, strict=True)


def test_a_piece_of_a_turned_image_is_upright(path, noise):
    tifffile.imwrite(path, noise(10, 14), extratags=[(274, "H", 1, 6)])
    with open_image(path) as stored:
        assert_array_equal(stored.read(Y=slice(2, 12)).pixels, read_image(path).pixels[2:12])


def test_masks_for_a_stack(path, noise):
    light = noise(6, 10, 14) > 127
    tifffile.imwrite(path, light * np.uint8(255), photometric="minisblack")
    mask, expected = read_image(path), as_read(light, "TYX")
    assert_array_equal(as_mask(mask, (10, 14, 6)), expected)
    assert_array_equal(as_mask(mask, (10, 14, 6, 2)), np.stack([expected] * 2, axis=3))
    assert_array_equal(as_mask(mask.plane(t=1), (10, 14, 6, 2)), light[1])
    with pytest.raises(InputError, match="The mask has"):
        as_mask(mask, (10, 14, 5))
