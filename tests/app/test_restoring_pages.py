import numpy as np
import pytest
from skimage import data

from patchscope import budget

PHOTO = data.camera()[100:148, 200:264]


def test_only_an_experiment_claims_a_score(app):
    app.upload("photo.npy", PHOTO).visit("Denoise").work("Denoise")
    assert "from 20.2 dB to" in app.headline
    assert {"PSNR (dB)", "SSIM", "σ", "Time (s)"} < set(app.table[0].value)
    app.set(noise_is="My image is noisy").work("Denoise")
    assert "no score" in app.headline
    assert set(app.table[0].value) == {"Method", "σ", "Time (s)"}


def test_a_result_is_shown_only_under_its_own_image_and_settings(app):
    result = app.upload("photo.npy", PHOTO).visit("Denoise").work("Denoise").headline
    for key, other in {"noise": 26, "told": True, "trial_seed": 1, "effort": "fast", "methods": ["dct"]}.items():
        assert app.set(**{key: other}).headline.startswith("Experiment")
        assert app.set(**{key: None}).headline == result
    assert app.upload("photo.npy", PHOTO[::-1]).headline.startswith("Experiment")


def test_a_change_that_arrives_with_the_click_is_what_runs(app):
    app.upload("photo.npy", PHOTO).visit("Denoise").control("Noise to add, σ in 255ths").set_value(51)
    assert "from 14.0 dB to" in app.work("Denoise").headline


def test_the_slides_experiment_shows_the_collapse_under_a_wrong_sigma(app):
    app.upload("photo.npy", PHOTO).visit("Denoise").set(effort="fast").work("Run the slides' experiment")
    wrong, true, blind = (float(cell.split()[0]) for cell in app.table[0].value.iloc[2, 1:4])
    assert wrong + 3 < min(true, blind)


def test_a_files_own_holes_are_its_mask(app):
    holed = np.where(np.indices(PHOTO.shape)[1] < 16, np.nan, PHOTO)
    app.upload("holed.npy", holed).visit("Inpaint")
    assert app.headline.startswith("25% of the values are missing")
    assert "filled in the missing 25%, in" in app.work("Inpaint").headline
    assert "cannot be measured" in app.visit("Sensing").warning[0].value
    assert "and filled in the missing 25%" in app.visit("Denoise").work("Denoise").headline


def test_a_mask_is_checked_and_can_be_inverted(app):
    app.upload("photo.npy", PHOTO).visit("Inpaint").set(holes_are="My image has holes")
    assert app.headline.startswith("Nothing is missing")
    assert "of the image's size" in app.upload("mask.npy", np.eye(9), picker=1).error[0].value
    assert app.upload("mask.npy", np.indices(PHOTO.shape)[0] >= 12, picker=1).headline.startswith("25%")
    assert app.set(invert=True).headline.startswith("75%")
    assert "No pixel is observed" in app.set(holes="0,0,64,12").work("Inpaint").error[0].value
    assert "four whole numbers" in app.set(holes="1,2,3").warning[0].value


def test_sensing_compares_dictionaries_and_refuses_one_of_the_wrong_shape(app):
    app.upload("photo.npy", PHOTO).visit("Sensing")
    app.set(solvers=["Beta process", "OMP"], dictionaries=["DCT", "Learned from the measurements"], effort="fast")
    assert len(app.work("Recover").table[0].value) == 4
    assert "square atom" in app.upload("atoms.npy", np.ones((10, 50)), picker=1).work("Recover").error[0].value


@pytest.mark.parametrize(("image", "learner"), [("Indian Pines", "bpfa"), ("Cat", "dct")])
def test_a_dictionary_is_learned_and_explains_the_seed(app, image, learner):
    app.set(image=image, at="30-30").visit("Dictionary").set(learner=learner, atoms=64, crop="128", effort="fast")
    assert "atoms" in app.work("Learn").headline
    assert "is its mean plus" in app.subheader[1].value


def test_a_job_past_the_budget_is_refused_and_a_crop_offered(app, monkeypatch):
    monkeypatch.setattr(budget, "JOB_GB", 0.3)
    assert "Choose a crop" in app.visit("Denoise").warning[0].value
    assert app.set(crop="128").headline.startswith("Experiment")


def test_a_restored_image_opens_in_the_microscope(app):
    app.visit("Denoise").set(crop="128").work("Denoise").work("Open it in the restored image")
    assert "128×128, RGB, float" in app.sidebar.caption[0].value
    assert app.point == (64, 64)
    exec(app.visit("PCA").set(export=True).code[0].value, names := {})
    assert names["e"].pca.std == app.session_state.visitor._latest["exploration"][1].pca.std
