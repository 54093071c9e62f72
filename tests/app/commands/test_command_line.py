import io
import json
import os
import subprocess
import sys

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import data

import patchcore
from patchscope import __version__, read_image
from patchscope.cli import restore
from patchscope.cli.main import main

PHOTO = data.camera()[100:148, 200:264]
NOISY = patchcore.add_noise(PHOTO, 15).clip(0, 255).astype(np.uint8)


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(NOISY).save("in.png")


def test_explore_prints_the_verdicts(capsys):
    assert main(["explore", "in.png", "--at", "30,20", "--neighbors", "40", "--no-normalize-orientation"]) == 0
    verdict = patchcore.explore(NOISY, (30, 20), neighbors=40, normalize_orientation=False).verdict
    assert capsys.readouterr().out.splitlines()[2:] == list(verdict.sentences.values())


def test_explore_takes_a_scale_and_one_plane_of_a_stack(capsys):
    tifffile.imwrite("movie.tif", np.stack([PHOTO, NOISY, PHOTO]), imagej=True, metadata={"axes": "TYX"})
    assert main("explore movie.tif --at 30,20 --t 1 --scale 2 --json".split()) == 0
    printed, e = json.loads(capsys.readouterr().out), patchcore.explore(NOISY, (30, 20), scale=2)
    assert printed["group"]["centers"] == e.group.centers.tolist()
    assert (printed["plane"], printed["verdict"]["signal_dimension"]) == ({"t": 1}, e.verdict.signal_dimension)
    assert main("explore movie.tif --at 30,20 --t 3".split()) == 2
    assert "from 0 to 2" in capsys.readouterr().err


def test_a_flat_image_gives_valid_json(capsys):
    np.save("flat.npy", np.ones((30, 30)))
    assert main(["explore", "flat.npy", "--at", "9,9", "--centers", "all", "--json", "--report", "flat.html"]) == 0
    assert json.loads(capsys.readouterr().out, parse_constant=pytest.fail)["verdict"]["p_value"] is None


def test_the_output_keeps_the_depth_and_scales_with_the_input():
    tifffile.imwrite("deep.tif", NOISY.astype(np.uint16) * 16)
    assert main(["denoise", "in.png", "deep.tif", "out"]) == 0
    shallow, deep = read_image("out/in.png").pixels, read_image("out/deep.tif").pixels
    assert (shallow.dtype, deep.dtype) == (np.uint8, np.uint16)
    assert np.abs(np.minimum(deep / 16, 255) - shallow).max() < 0.6
    assert patchcore.psnr(PHOTO, shallow, 255) > patchcore.psnr(PHOTO, NOISY, 255) + 3


def test_a_file_is_replaced_only_with_force(tmp_path, capsys):
    (tmp_path / "out.png").write_bytes(b"precious")
    assert main(["denoise", "in.png", "out.png"]) == 2
    assert "--force" in capsys.readouterr().err
    assert (tmp_path / "out.png").read_bytes() == b"precious"
    assert main(["denoise", "in.png", "out.png", "--force"]) == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.png", "out.png"]
    assert read_image("out.png").pixels.shape == PHOTO.shape


def test_one_bad_file_does_not_stop_the_others_and_no_result_replaces_another(tmp_path, capsys):
    (tmp_path / "bad.png").write_bytes(b"\x89PNG cut")
    Image.fromarray(PHOTO[:20]).save("in.bmp")
    assert main(["denoise", "bad.png", "in.png", "in.bmp", "out", "--force"]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 2
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["in.png"]
    assert read_image("out/in.png").pixels.shape == PHOTO.shape


def test_one_file_too_large_for_memory_does_not_stop_the_others(monkeypatch, capsys):
    def run_recipe(trial, *rest, real=restore.run_recipe, **options):
        if trial.original.name == "large.npy":
            raise MemoryError
        return real(trial, *rest, **options)

    monkeypatch.setattr(restore, "run_recipe", run_recipe)
    np.save("large.npy", NOISY)
    assert main(["denoise", "large.npy", "in.png", "out"]) == 2
    assert "large.npy: There is not enough memory" in capsys.readouterr().err
    assert read_image("out/in.png").pixels.shape == PHOTO.shape


def test_force_spares_the_dictionary():
    np.save("atoms.npy", np.eye(64))
    assert main(["sense", "in.png", "atoms.npy", "--dictionary", "atoms.npy", "--force"]) == 2
    assert np.load("atoms.npy").shape == (64, 64)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a name is always text")
@pytest.mark.parametrize("command", ["explore {} --at 9,9 --neighbors 9", "denoise {} out.png"])
def test_a_name_and_an_output_in_old_encodings(command, tmp_path, monkeypatch):
    name = (tmp_path / "in.png").rename(os.fsdecode(b"caf\xe9.png"))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert main([*command.format(name).split(), "--report", "out.html"]) == 0
    assert "caf?.png" in (tmp_path / "out.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("explore in.png --at 500,2", "not in the image"),
        ("explore in.png --at 5,2 --patch-size 40", "from 2 to 16"),
        ("explore in.png --at 5,2 --report in.png --force", "already another input"),
        ("explore absent.png --at 5,2", "Cannot read absent.png"),
        ("denoise in.png out.gif", "Save as .png"),
        ("denoise cube.npy out.png", "PNG cannot hold"),
        ("denoise in.png absent/out.png", "does not exist"),
        ("denoise in.png cube.npy out.png", "Name a folder last"),
        ("denoise in.png out.png --sigma -1", "0 or more"),
        ("denoise in.png out.png --add-noise nan", "0 or more"),
        ("denoise in.png out.png --crop 0,0,900,9", "not inside"),
        ("denoise stack.npy out.tif", "Use --variable"),
        ("denoise . out.png", "It is a folder"),
        pytest.param(f"denoise in.png {'x' * 300}.png", "Check the path", id="a name too long"),
        ("denoise in.png out.png --report out.png", "would replace the result"),
        ("inpaint in.png out.png --hole 20,20,10,10 --hole 1,1,4,4", "covers nothing"),
        ("inpaint in.png out.png --hole 64,0,70,9", "covers nothing"),
        ("inpaint in.png out.png --hole 1,1,4,4 --invert-mask", "no mask to invert"),
        ("inpaint in.png out.png --hole 1,1,4,4 --observed 0.5", "Give --remove"),
        ("inpaint in.png out.png --mask stack.npy", "Save it alone"),
        ("inpaint in.png cube.npy out --mask absent.png", "Cannot read absent.png"),
        ("inpaint in.png out.png", "Nothing is missing"),
        ("inpaint in.png out.png --mask cube.npy", "of the image's size"),
        ("sense in.png out.png --per-block 65", "from 1 to 64"),
        ("sense in.png out.png --dictionary absent.npy", "Check the path"),
    ],
)
def test_bad_input_is_one_sentence_and_status_2(arguments, words, capsys, tmp_path):
    np.save("cube.npy", np.ones((20, 20, 6)))
    np.save("stack.npy", np.ones((6, 24, 24)))
    assert main(arguments.split()) == 2
    [message] = capsys.readouterr().err.splitlines()
    assert words in message
    assert len(list(tmp_path.iterdir())) == 3


def test_the_commands_do_not_import_streamlit(pytestconfig, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    script = """
import sys
from patchscope.cli.main import main
assert main("explore in.png --at 9,9 --neighbors 9".split()) == 0
assert main("sense in.png out.png --effort fast --report out.html".split()) == 0
assert "streamlit" not in sys.modules
main(["--version"])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith(f"patchscope {__version__}\n")
