"""Every file of the shared corpus reads as its manifest says."""

import json

import numpy as np
import pytest

from patchscope.files import read_image, read_upload


def matches(pixels, expected, known, tolerance):
    if pixels.shape != expected.shape or pixels.dtype != expected.dtype:
        return False
    return np.abs(pixels[known].astype(float) - expected[known]).max() <= tolerance


def is_right(picture, row, folder):
    step = row.get("step", 1)
    pixels = picture.pixels[::step, ::step]
    answers = [np.load(folder / row[key]) for key in ("expected", "also_ok") if key in row]
    known = np.isfinite(answers[0]) & (answers[0] != -9999)
    if "alpha" in row:
        known = (known.T & (np.load(folder / row["alpha"]) != 0).T).T
    observed = np.ones(pixels.shape, bool) if picture.observed is None else picture.observed[::step, ::step]
    same_pixels = any(matches(pixels, answer, known, row["tolerance"]) for answer in answers)
    return same_pixels and np.array_equal(observed, known)


def from_path(row, folder):
    return read_image(folder / row["file"], variable=row.get("variable"))


def from_upload(row, folder):
    """Without `variable`: each MATLAB file has one image-shaped variable."""
    return read_upload({row[key]: (folder / row[key]).read_bytes() for key in ("file", "sidecar") if key in row})


@pytest.mark.parametrize("read", [from_path, from_upload])
@pytest.mark.parametrize("part", ["ordinary", "public"])
def test_every_manifest_row(data_folder, part, read):
    folder = data_folder / "files" / part
    rows = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
    assert rows
    assert [row["file"] for row in rows if not is_right(read(row, folder), row, folder)] == []
