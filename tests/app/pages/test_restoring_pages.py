from io import BytesIO

import numpy as np
import pytest
import tifffile
from skimage import data

import patchcore
from patchscope import budget

PHOTO = data.camera()[100:148, 200:264]
NOISY = patchcore.add_noise(PHOTO, 15).round().clip(0, 255).astype(np.uint8)


def encoded(write, *arguments, **options):
    write(stream := BytesIO(), *arguments, **options)
    return stream.getvalue()


def results(app):
    return next(table.value for table in app.table if "Time (s)" in table.value)


@pytest.fixture
def experiment(app):
    return app.upload("photo.npy", PHOTO).set(noise_is="Experiment", effort="fast").visit("Denoise")


def test_an_upload_is_restored_as_it_is_and_scored_only_against_a_reference(app):
    app.upload("noisy.npy", NOISY).visit("Denoise")
    assert app.headline == patchcore.estimate_noise(NOISY).description
    restored = patchcore.denoise(NOISY)
    assert f"changed the values by {restored.removed:.3g} (rms)" in app.work("Denoise").headline
    assert "PSNR (dB)" not in results(app)

    assert "of the image's size" in app.upload("clean.npy", PHOTO[:40], picker=1).error[0].value
    before, after = (patchcore.psnr(PHOTO, image.clip(0, 255).round(), 255) for image in (NOISY, restored.image))
    expected = f"from {before:.1f} dB to {after:.2f} dB against your reference"
    assert expected in app.upload("clean.npy", PHOTO, picker=1).headline


def test_the_headline_says_so_if_nothing_was_removed(app):
    app.upload("ramp.npy", np.indices((40, 40))[0] * 2.0).visit("Denoise")
    assert app.work("Denoise").headline.startswith("Nothing was removed")


def test_a_score_is_that_of_the_type_to_be_saved(experiment):
    image = patchcore.denoise(patchcore.add_noise(PHOTO, 1.0), sigma=1.0, effort="fast").image
    experiment.set(noise=1, told=True).work("Denoise")
    for dtype, saved in {"same": image.clip(0, 255).round(), "float32": image}.items():
        assert results(experiment.set(dtype=dtype))["PSNR (dB)"][0] == f"{patchcore.psnr(PHOTO, saved, 255):.2f}"


def test_a_result_is_shown_only_under_its_own_image_and_settings(experiment):
    result = experiment.work("Denoise").headline
    others = {"noise": 26, "noise_kind": "shot", "told": True, "strength": 0.5, "trial_seed": 1, "methods": ["dct"]}
    for key, other in others.items():
        assert experiment.set(**{key: other}).headline.startswith("Experiment")
        assert experiment.set(**{key: None}).headline == result
    assert experiment.upload("photo.npy", PHOTO[::-1]).set(noise_is="Experiment").headline.startswith("Experiment")


def test_a_change_that_arrives_with_the_click_is_what_runs(experiment):
    experiment.control("Noise to add, σ in 255ths").set_value(51)
    before = patchcore.psnr(PHOTO, patchcore.add_noise(PHOTO, 51), 255)
    assert f"from {before:.1f} dB to" in experiment.work("Denoise").headline


def test_the_headline_names_the_result_shown_and_export_has_each(experiment):
    experiment.set(methods=["dct", "groups"]).work("Denoise")
    assert experiment.headline.startswith(f"{experiment.control('Result shown').value}, the best of 2,")
    other = ({"DCT", "Gaussian groups"} - {experiment.control("Result shown").value}).pop()
    assert experiment.set(shown=other).headline.startswith(f"{other}, ")
    assert "behind the best" in experiment.headline
    labels = {button.label for button in experiment.set(export=True).get("download_button")}
    assert {"DCT, as uint8 .npy", "Gaussian groups, as uint8 .npy", "Results (CSV)", "Noise levels (CSV)"} <= labels


def test_the_slides_experiment_shows_the_collapse_under_a_wrong_sigma_and_is_exported(experiment):
    experiment.work("Run the slides' experiment")
    wrong, true, blind = map(float, experiment.table[0].value.iloc[2, 1:4])
    assert wrong + 3 < min(true, blind)
    assert "PSNR with a wrong σ (CSV)" in [one.label for one in experiment.set(export=True).get("download_button")]


def test_a_files_own_holes_are_its_mask_and_only_inpaint_fills_them(app):
    holed = np.where(np.indices(PHOTO.shape)[1] < 16, np.nan, NOISY)
    app.upload("holed.npy", holed).set(effort="fast").visit("Inpaint")
    assert app.headline.startswith("25% of the values are missing")
    assert "filled in the missing 25%, in" in app.work("Inpaint").headline
    assert app.headline.endswith("No other value changed.")
    assert "cannot be measured" in app.visit("Sensing").warning[0].value
    assert "The missing 25% stay missing" in app.visit("Denoise").work("Denoise").headline


def test_a_mask_is_checked_and_can_be_inverted(app):
    app.upload("photo.npy", PHOTO).visit("Inpaint")
    assert app.headline.startswith("Nothing is missing")
    assert "of the image's size" in app.upload("mask.npy", np.eye(9), picker=1).error[0].value
    assert app.upload("mask.npy", np.indices(PHOTO.shape)[0] >= 12, picker=1).headline.startswith("25%")
    assert app.set(invert=True).headline.startswith("75%")
    assert "No pixel is observed" in app.set(holes="0,0,64,12").work("Inpaint").error[0].value


def test_typed_rectangles_are_used_or_named_and_can_be_undone(app):
    app.upload("photo.npy", PHOTO).visit("Inpaint")
    assert app.set(holes="32,24,0,0").headline.startswith("25%")
    assert "70,0,80,9" in app.set(holes="0,0,32,24 70,0,80,9 1,2,3").warning[0].value
    assert app.headline.startswith("25%")
    app.set(holes="0,0,32,24 32, 24, 64, 48").work("Undo the last rectangle")
    assert app.headline.startswith("25%")
    assert not app.warning


def test_sensing_compares_dictionaries_and_refuses_a_wrong_one_at_once(app):
    app.upload("photo.npy", PHOTO).visit("Sensing")
    app.set(solvers=["Beta process", "OMP"], dictionaries=["DCT", "Learned from the measurements"], effort="fast")
    assert len(results(app.work("Recover"))) == 4
    assert "one square atom" in app.upload("atoms.npy", np.ones((10, 50)), picker=1).error[0].value


def test_ones_own_measurements_are_recovered(app, tmp_path, monkeypatch):
    projections = np.random.default_rng(0).choice([-1.0, 1.0], (32, 64))
    values = PHOTO.reshape(6, 8, 8, 8).swapaxes(1, 2).reshape(6, 8, 64) @ projections.T
    monkeypatch.chdir(tmp_path)
    np.savez("camera.npz", values=values, projections=projections)
    app.set(measured="My measurements", effort="fast").visit("Sensing")
    assert "projections" in app.upload("half.npz", encoded(np.savez, values=values), picker=1).error[0].value
    assert "32 measurements" in app.upload("camera.npz", (tmp_path / "camera.npz").read_bytes(), picker=1).headline
    app.work("Recover").upload("clean.npy", PHOTO, picker=2)
    exec(app.set(export=True).code[0].value, names := {})
    error = patchcore.relative_error(PHOTO, names["result"].image)
    assert f"relative error of {error:.3f}" in app.headline
    assert error < 0.1


def test_a_stack_is_tried_on_a_plane_and_then_run_whole(app, tmp_path, monkeypatch):
    movie = patchcore.add_noise(np.repeat(PHOTO[None, :32, :32], 5, axis=0), 15, axes="TYX").astype(np.float32)
    monkeypatch.chdir(tmp_path)
    tifffile.imwrite("movie.tif", movie, imagej=True, metadata={"axes": "TYX"})
    app.upload("movie.tif", (tmp_path / "movie.tif").read_bytes()).set(t=3, effort="fast").visit("Denoise")
    exec(app.work("Denoise").set(export=True).code[0].value, names := {})
    np.testing.assert_array_equal(names["result"].image, patchcore.denoise(movie[3], effort="fast").image)
    assert any("T = 3" in caption.value for caption in app.caption)

    exec(app.work("Run the whole stack").set(export=True).code[0].value, names)
    assert names["result"].image.shape == (32, 32, 5)
    assert f"by {names['result'].removed:.3g} (rms)" in app.headline


@pytest.mark.parametrize(("image", "learner"), [("Indian Pines", "bpfa"), ("Camera", "dct")])
def test_a_dictionary_is_learned_and_explains_any_patch(app, image, learner):
    app.set(image=image, at="30-30").visit("Dictionary").set(learner=learner, atoms=64, crop="128", effort="fast")
    assert "atoms" in app.work("Learn").headline
    assert app.subheader[1].value.startswith("The patch at (30, 30) is")
    assert not app.warning


def test_a_mask_and_its_inversion_stay_with_their_image_and_a_dictionary_with_the_visitor(app):
    app.upload("photo.npy", PHOTO).visit("Inpaint").upload("mask.npy", PHOTO > 99, picker=1).set(invert=True)
    app.upload("other.npy", PHOTO[::-1]).upload("mask.npy", PHOTO > 99, picker=1)
    assert not app.control("Invert the mask").value
    app.visit("Sensing").set(solvers=["OMP"]).upload("atoms.npy", np.eye(64), picker=1)
    app.control("Image").select("photo.npy")
    assert "atoms.npy" in [text.value for text in app.step().sidebar.text]
    assert app.visit("Inpaint").control("Invert the mask").value


def test_a_job_past_the_budget_is_refused_and_a_crop_offered(app, monkeypatch):
    monkeypatch.setattr(budget, "JOB_GB", 0.3)
    assert "Choose a crop" in app.visit("Denoise").warning[0].value
    assert app.set(crop="128").headline.startswith("Experiment")


def test_a_restored_image_opens_in_the_microscope_in_its_own_type(app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("deep.npy", deep := NOISY.astype(np.uint16) * 16)
    app.upload("deep.npy", deep).set(at="20-30").visit("Denoise").work("Denoise").work("Open it in the restored image")
    assert "64×48, gray, uint16" in app.sidebar.caption[0].value
    assert app.point == (20, 30)
    exec(app.visit("PCA").set(export=True).code[0].value, names := {})
    assert names["e"].pca.std == app.session_state.visitor._latest["exploration"][1].pca.std
