import re
from base64 import b64decode

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import data

import patchcore
from patchscope import read_image
from patchscope.cli.main import main

PHOTO = data.camera()[100:148, 200:264]
NOISY = patchcore.add_noise(PHOTO, 15).round().clip(0, 255).astype(np.uint8)


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(NOISY).save("a.png")


def run(command):
    return main([*command.split(), "--effort", "fast"])


def test_a_pattern_that_matches_two_files_loses_neither(tmp_path, capsys):
    Image.fromarray(PHOTO).save("b.png")
    assert run("denoise a.png b.png --force") == 2
    assert "name a folder last" in capsys.readouterr().err
    np.testing.assert_array_equal(read_image("b.png").pixels, PHOTO)

    np.save("a.npy", NOISY)
    np.save("b.npy", PHOTO)
    assert run("denoise a.npy b.npy --force") == 0
    assert "kept as b.npy.bak" in capsys.readouterr().out
    np.testing.assert_array_equal(np.load("b.npy.bak"), PHOTO)

    assert run("denoise a.png *.png --force") == 2
    assert run("denoise *.png out") == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.png", "b.png"]


def test_a_pattern_that_matches_two_results_loses_neither(tmp_path):
    assert run("denoise a.png first.png --sigma 0") == run("denoise a.png second.png") == 0
    second = (tmp_path / "second.png").read_bytes()
    assert run("denoise first.png second.png --force --sigma 5") == 0
    assert (tmp_path / "second.png.bak").read_bytes() == second


def test_an_earlier_result_is_replaced_with_force():
    assert run("denoise a.png out.png --sigma 0") == 0
    assert run("denoise a.png out.png --force") == 0
    assert not np.array_equal(read_image("out.png").pixels, NOISY)


@pytest.mark.parametrize("sigmas", [(900, 300), (400, 10, 100, 20, 50, 200)])
def test_unnamed_channels_each_lose_their_own_noise(sigmas, capsys):
    clean = np.multiply.outer(sigmas, PHOTO / 20)
    noisy = np.random.default_rng(0).normal(clean, np.reshape(sigmas, (-1, 1, 1)))
    tifffile.imwrite("pages.tif", noisy, photometric="minisblack", metadata=None)
    assert run("denoise pages.tif out.ome.tif") == 0
    assert "frames" not in capsys.readouterr().out
    assert read_image("out.ome.tif").axes == "YXC"
    assert ((tifffile.imread("out.ome.tif") - clean).std(axis=(1, 2)) < 0.6 * np.array(sigmas)).all()


def test_the_bands_of_a_cube_saved_as_plain_pages_can_be_explored():
    tifffile.imwrite("cube.tif", np.stack([NOISY] * 6), photometric="minisblack", metadata=None)
    assert main("explore cube.tif --at 30,20 --bands 1,5".split()) == 0


def test_a_stacks_mask_marks_holes_by_nan_as_a_planes_does(capsys):
    mask = np.ones((5, *PHOTO.shape), np.float32)
    mask[2, 10:22] = np.nan
    for name, planes in [("mask.tif", mask), ("movie.tif", np.stack([PHOTO] * 5))]:
        tifffile.imwrite(name, planes, imagej=True, metadata={"axes": "TYX"})
    assert run("inpaint movie.tif out.tif --mask mask.tif") == 0
    assert "the missing 5%" in capsys.readouterr().out


def test_a_result_that_rounds_to_its_input_is_no_success(capsys):
    assert run("denoise a.png out.png --sigma 0.3") == 0
    np.testing.assert_array_equal(read_image("out.png").pixels, NOISY)
    assert "Nothing was removed: the changes are smaller" in capsys.readouterr().out


@pytest.mark.parametrize("out", ["out.png", "out.jpg"])
def test_the_score_against_a_reference_is_the_saved_files(out, capsys):
    Image.fromarray(PHOTO).save("clean.png")
    assert run(f"denoise a.png {out} --reference clean.png --report out.html") == 0
    printed = capsys.readouterr().out
    assert f"to {patchcore.psnr(PHOTO, read_image(out).pixels, 255):.2f} dB against your reference" in printed
    assert patchcore.estimate_noise(NOISY).description in printed


def test_the_noise_options_reach_the_core():
    np.save("rgb.npy", rgb := np.dstack([NOISY, NOISY[::-1], PHOTO]).astype(np.float32))
    assert run("denoise rgb.npy out.npy --sigma 15,9,1 --strength 0.5") == 0
    expected = patchcore.denoise(rgb, sigma=[15, 9, 1], strength=0.5, effort="fast").image
    np.testing.assert_array_equal(np.load("out.npy"), expected.astype(np.float32))


def test_faint_counts_are_saved_as_floats_unless_asked_and_the_user_is_told(capsys):
    counts = np.random.default_rng(0).poisson(0.3, (48, 48)).astype(np.uint8)
    Image.fromarray(counts).save("counts.png")
    assert run("denoise counts.png out/ --sigma 0.6") == 0
    assert "Saved as float32" in capsys.readouterr().out
    assert read_image("out/counts.tiff").pixels.mean() == pytest.approx(counts.mean(), rel=0.05)
    assert run("denoise counts.png same.tif --sigma 0.6 --dtype same") == 0
    assert "Rounding to uint8 loses" in capsys.readouterr().out
    assert read_image("same.tif").pixels.dtype == np.uint8


def test_a_hyperstack_comes_back_whole_and_only_its_hole_changes(capsys):
    stack = np.stack([np.stack([NOISY[t : t + 24, z : z + 32] for z in range(2)]) for t in range(3)])
    tifffile.imwrite("in.tif", stack, imagej=True, resolution=(4, 4), metadata={"axes": "TZYX", "unit": "um"})
    assert run("inpaint in.tif out.tif --hole 4,4,8,9 --report out.html") == 0
    with tifffile.TiffFile("out.tif") as saved:
        assert (saved.series[0].axes, saved.pages[0].resolution) == ("TZYX", (4, 4))
        changed = saved.asarray() != stack
    assert changed[..., 4:9, 4:8].any(axis=(2, 3)).all()
    assert changed.sum() == changed[..., 4:9, 4:8].sum()
    assert run("denoise in.tif out.npy --add-noise 9 --noise-kind shot") == 0
    assert "cannot hold the" in capsys.readouterr().out


def test_denoising_leaves_transparent_pixels_transparent():
    alpha = np.where(np.indices(PHOTO.shape)[0] < 9, 0, 255).astype(np.uint8)
    Image.fromarray(np.dstack([NOISY, alpha])).save("cut.png")
    assert run("denoise cut.png out.png") == 0
    np.testing.assert_array_equal(np.asarray(Image.open("out.png"))[..., -1], alpha)


def test_a_given_dictionary_is_used():
    np.save("atoms.npy", atoms := patchcore.learn_dictionary(PHOTO, "ksvd", n_atoms=64, effort="fast").atoms)
    assert run("denoise a.png out.npy --dictionary atoms.npy --method ksvd --dtype float64") == 0
    expected = patchcore.denoise(NOISY, "ksvd", dictionary=atoms, effort="fast").image
    np.testing.assert_array_equal(np.load("out.npy"), expected)


def test_measurements_made_elsewhere_are_recovered_from_one_file_or_two(capsys):
    projections = np.random.default_rng(0).choice([-1, 1], (6, 8, 24, 64))
    values = np.matvec(projections, PHOTO.reshape(6, 8, 8, 8).swapaxes(1, 2).reshape(6, 8, 64).astype(float))
    np.savez("both.npz", values=values, projections=projections, shape=(47, 64))
    np.save("values.npy", values)
    np.save("phi.npy", projections)
    assert (
        run("recover both.npz one.tif --report one.html")
        == run("recover values.npy two.tif --projections phi.npy")
        == 0
    )
    one, two = read_image("one.tif").pixels, read_image("two.tif").pixels
    assert patchcore.relative_error(PHOTO[:47], one) < 0.1
    assert patchcore.relative_error(PHOTO, two) < 0.1
    assert run("recover a.png out.tif") == run("recover values.npy out.tif") == 2
    assert len(capsys.readouterr().err.splitlines()) == 2


def test_bad_bands_are_no_holes_and_a_cube_is_plotted_against_its_wavelengths(tmp_path, capsys):
    cube = np.stack([NOISY[:24, :24] // (band + 1) for band in range(8)])
    cube.tofile("cube.img")
    fields = "samples = 24\nlines = 24\nbands = 8\ndata type = 1\ninterleave = bsq\nbyte order = 0\n"
    bands = "bbl = {1,1,0,1,1,1,1,1}\nwavelength = {400,450,500,550,600,650,700,750}\nwavelength units = nm\n"
    (tmp_path / "cube.hdr").write_text(f"ENVI\n{fields}{bands}")
    assert run("inpaint cube.hdr out.hdr") == 2
    assert "Nothing is missing" in capsys.readouterr().err
    assert run("denoise cube.hdr out.hdr --add-noise 9 --report out.html") == 0
    charts = re.findall(r'alt="([^"]*)" src="data:image/svg\+xml;base64,([^"]*)', (tmp_path / "out.html").read_text())
    along = [title for title, chart in charts if b"Wavelength (nm)" in b64decode(chart)]
    assert along == ["The spectrum at (12, 12)", "PSNR per band", "Noise level by band"]
