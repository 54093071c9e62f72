import csv
import json

import numpy as np
import pytest
import tifffile

import patchcore
from patchcore.find.simulation import Crystal, draw_atoms
from patchscope import read_image
from patchscope.cli.main import main
from patchscope.exports import notebook
from patchscope.finding.answers import answer
from patchscope.ui.find import searches

ATOMS = Crystal(12, 0, 1.8).atoms(96)
VACANCY = (ATOMS[:, :2] == (60, 36)).all(axis=1)
COUNTS = np.random.default_rng(0).poisson(4 + 40 * draw_atoms(ATOMS[~VACANCY], 1.8, 96)).astype(np.uint16)


@pytest.fixture
def scan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tifffile.imwrite("scan.tif", COUNTS, imagej=True, resolution=(2, 4), metadata={"unit": "nm"})


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.usefixtures("scan")
def test_the_command_gives_pythons_matches_in_pixels_and_nanometres(tmp_path, capsys):
    outputs = ["--csv", "m.csv", "--average", "a.tif", "--score", "s.npy", "--report", "r.html"]
    assert main(["find", "matches", "scan.tif", "--at", "48,48", *outputs]) == 0
    matches, table = patchcore.find_matches(COUNTS, (48, 48)), rows(tmp_path / "m.csv")
    assert answer(matches) in capsys.readouterr().out
    for names, scale in ((("x_px", "y_px"), 1), (("x_nm", "y_nm"), (0.5, 0.25))):
        np.testing.assert_allclose(
            [[float(row[name]) for name in names] for row in table], matches.centers * scale, 1e-6
        )
    average = read_image("a.tif")
    np.testing.assert_allclose(average.pixels, matches.average, 1e-6)
    assert average.pixel_size == (0.5, 0.25, "nm")
    np.testing.assert_array_equal(np.load("s.npy"), matches.score)
    assert answer(matches) in (tmp_path / "r.html").read_text("utf-8")
    assert answer(matches) in notebook.html(matches)


@pytest.mark.usefixtures("scan")
def test_the_commands_give_regions_and_defects(tmp_path, capsys):
    assert main(["find", "regions", "scan.tif", "--labels", "l.png", "--csv", "r.csv"]) == 0
    assert read_image("l.png").pixels.tolist() == np.zeros((96, 96)).tolist()
    assert rows(tmp_path / "r.csv") == [{"label": "0", "share": "1", "area_px": "9216", "area_nm2": "1152"}]
    capsys.readouterr()
    assert main(["find", "defects", "scan.tif", "--json", "--expected", "e.tif"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["flagged"][:2] == [True, False]
    assert (printed["x_px"][0], printed["y_px"][0]) == pytest.approx((60, 36), abs=1)
    assert read_image("e.tif").pixels[36, 60] > 30


@pytest.mark.usefixtures("scan")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--score", "scan.tif", "--force"], "already another input"),
        (["--score", "a.tif", "--expected", "a.tif"], "same name"),
        (["--csv", "a.csv", "--score", "a.png"], "Save as"),
        (["--t", "2"], "no axis T"),
    ],
)
def test_the_command_refuses_before_it_writes(arguments, message, tmp_path, capsys):
    assert main(["find", "defects", "scan.tif", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["scan.tif"]


def test_the_shown_python_repeats_the_page(app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("scan.npy", COUNTS)
    app.upload("scan.npy", COUNTS).set(threshold=0.05, export=True).visit("Find")
    for mode in searches.MODES:
        app.set(find=mode, export=True)
        exec(app.code[0].value, variables := {})
        assert app.headline == answer(variables[mode])
    app.set(group="matches").visit("PCA").set(export=True)
    exec(app.code[0].value, variables := {})
    assert app.headline == variables["e"].verdict.sparsity
    assert len(variables["e"].group) == pytest.approx(len(variables["matches"].centers), abs=3)


def test_a_large_image_is_searched_by_a_job(app, monkeypatch):
    monkeypatch.setitem(searches.MOST_AWAITED, "defects", 0)
    app.upload("scan.npy", COUNTS).set(find="defects").visit("Find")
    assert app.get("progress")
    assert app.session_state.visitor.jobs["Find"].ended.wait(120)
    assert app.step().headline.startswith("1 defect:")


def test_the_size_starts_at_one_repeat_of_a_coarse_lattice(app):
    assert app.set(image="Simulated lattice").visit("Find").control("Size").value == 15
    app.upload("coarse.npy", draw_atoms(Crystal(40, 0, 6).atoms(240), 6, 240)).visit("Find")
    assert app.control("Size").value == pytest.approx(40, abs=1)
    assert any(button.label.startswith("Use size") for button in app.set(match_size=15).button)


def test_a_flat_patch_is_explained(app):
    app.upload("flat.npy", np.zeros((40, 40))).visit("Find")
    assert "flat" in app.warning[0].value
    assert app.set(find="defects").headline.startswith("No defects")
