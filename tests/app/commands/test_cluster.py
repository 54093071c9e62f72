import os
import signal
from contextlib import suppress
from pathlib import Path

import dask.array as da
import mrcfile
import numpy as np
import pytest
import tifffile
import zarr
from distributed import Client, LocalCluster
from h5py import File
from skimage import data

import patchcore
from patchcore import InputError, psnr
from patchcore.stack import Layout
from patchscope import cluster, read_image
from patchscope.cli.main import main
from patchscope.cluster import pieces
from patchscope.cluster.store import PieceStore

TRUTH = np.array([data.camera()[60 + step : 252 + step, 150:342] for step in range(5)], float)
MOVIE = (1000 + patchcore.add_noise(TRUTH, 25)).round().astype(np.uint16)
CALIBRATION = {"resolution": (4, 4), "metadata": {"axes": "TYX", "unit": "um", "finterval": 0.5}}


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tifffile.imwrite("movie.tif", MOVIE, imagej=True, **CALIBRATION)


@pytest.fixture
def small_limit(monkeypatch):
    """The movie is then past the limit on memory, and takes four pieces."""
    monkeypatch.setattr("patchscope.files.limits.MAX_BYTES", 150_000)


@pytest.fixture
def denoised(monkeypatch):
    """Replaces the denoiser by one that adds 1, so that every value can be traced. Lists the pieces it is given."""
    shapes, real = [], patchcore.denoise

    def add_one(values, **options):
        if not values.any():  # the check of the options
            return real(values, **options)
        shapes.append(values.shape)
        return patchcore.Restoration(np.ma.getdata(values) + 1.0, 1.0, "groups")

    monkeypatch.setattr(patchcore, "denoise", add_one)
    return shapes


@pytest.fixture(scope="module")
def in_memory():
    return quality(patchcore.denoise(MOVIE, axes="TYX").image)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path_factory.mktemp("dask")}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as two, Client(two, set_as_default=False) as client:
        yield client


def quality(result):
    return psnr(TRUTH + 1000, result, 255)


def test_a_cluster_gives_the_result_in_memory_even_if_a_worker_dies(client, in_memory, tmp_path):
    def die_once(block):
        with suppress(FileExistsError):
            (tmp_path / "died").touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    before = set(client.run(os.getpid).values())
    result = cluster.denoise(da.from_array(MOVIE, chunks=(5, 96, 96)), axes="TYX")
    computed = client.compute(result.map_blocks(die_once, meta=result._meta)).result()
    assert quality(computed) == pytest.approx(in_memory, abs=0.05)
    assert before - set(client.run(os.getpid).values())
    for axis in (1, 2):
        steps = np.abs(np.diff(computed - TRUTH, axis=axis)).mean(axis=(0, 3 - axis))
        assert steps[95] < 1.2 * steps[85:106].mean()


@pytest.mark.usefixtures("small_limit")
def test_the_command_uses_a_cluster_and_survives_the_killing_of_a_worker(client, in_memory, monkeypatch):
    client.wait_for_workers(2)
    victims, put = list(client.run(os.getpid).values())[:1], PieceStore.put

    def kill_and_put(*arguments):
        while victims:
            os.kill(victims.pop(), signal.SIGKILL)
        put(*arguments)

    monkeypatch.setattr(PieceStore, "put", kill_and_put)
    monkeypatch.setattr("patchcore.restore.api.remove_noise", None)  # this process cannot do the work
    assert main(["denoise", "movie.tif", "out.tif", "--scheduler", client.scheduler.address]) == 0
    assert not victims
    assert quality(tifffile.imread("out.tif")) == pytest.approx(in_memory, abs=0.05)


def test_one_bad_file_does_not_stop_a_batch_on_a_cluster(client, capsys):
    for name, image in (("a.tif", MOVIE[0, :40, :40]), ("tiny.tif", MOVIE[0, :5, :5]), ("b.tif", MOVIE[1, :40, :40])):
        tifffile.imwrite(name, image)
    Path("bad.tif").write_bytes(b"II*\0")
    assert main(f"denoise a.tif bad.tif tiny.tif b.tif out --scheduler {client.scheduler.address}".split()) == 2
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.tif", "b.tif"]
    np.testing.assert_allclose(tifffile.imread("out/b.tif"), patchcore.denoise(MOVIE[1, :40, :40]).image, atol=0.51)
    assert [line.split(":")[1] for line in capsys.readouterr().err.splitlines() if "patchscope:" in line] == [
        " bad.tif",
        " tiny.tif",
    ]


def test_an_address_without_a_scheduler_gets_a_message(capsys):
    assert main("denoise movie.tif out.tif --scheduler nonsense://here".split()) == 2
    assert "No Dask scheduler answers" in capsys.readouterr().err


@pytest.mark.parametrize("held", [2**28, 0])
def test_the_array_is_lazy_and_its_noise_is_estimated_once(denoised, monkeypatch, held):
    estimates = []
    monkeypatch.setattr("patchscope.cluster.arrays.HELD_BYTES", held)
    monkeypatch.setattr(patchcore, "estimate_noise", lambda *_, **__: estimates.append(1))
    monkeypatch.setattr(pieces.Grid.of.__func__, "__defaults__", (80_000, 1))
    result = cluster.denoise(da.from_array(MOVIE.T, chunks=(192, 192, 1)), axes="XYT")
    assert denoised == estimates == []
    np.testing.assert_array_equal(result.compute(), MOVIE.T + 1)
    assert (len(denoised), len(estimates), result.dtype) == (4, 1, np.float32)


def test_bad_options_are_refused_before_anything_runs():
    for options in ({}, {"axes": "TYX", "method": "magic"}, {"axes": "TYX", "sigma": -1}):
        with pytest.raises(InputError):
            cluster.denoise(da.zeros((10, 64, 64)), **options)


def test_a_piece_in_which_everything_is_missing_stays_so():
    assert np.isnan(cluster.denoise(da.full((3, 16, 16), np.nan), axes="TYX", sigma=1).compute()).all()


@pytest.mark.parametrize(
    ("shape", "axes"), [((100, 2048, 2048), "TYX"), ((40000, 99, 101), "ZYX"), ((701, 30, 2, 20, 999), "YTCZX")]
)
def test_pieces_cover_a_stack_once_and_their_margins_cost_little(shape, axes):
    layout = Layout.of(shape, axes)
    parts = pieces.Grid.of(layout).pieces()
    cores, padded = (
        [np.broadcast_to(0, shape)[pieces.key_of(getattr(piece, part), axes)].size for piece in parts]
        for part in ("core", "padded")
    )
    assert sum(cores) == np.prod(shape)
    assert len({str(piece.core) for piece in parts}) == len(parts)
    assert max(padded) <= pieces.PIECE_VALUES
    assert sum(padded) < 1.6 * sum(cores)


@pytest.mark.usefixtures("small_limit")
@pytest.mark.parametrize("name", ["movie.tif", "movie.mrc", "movie.h5", "movie.npy"])
def test_a_file_past_the_limit_goes_through_in_pieces(denoised, name, capsys):
    mrcfile.write("movie.mrc", MOVIE)
    np.save("movie.npy", MOVIE)
    with File("movie.h5", "w") as file:
        file["movie"] = MOVIE
    before = set(Path().iterdir())
    assert main(["denoise", name, "out.tif", "--axes", "TYX"]) == 0
    np.testing.assert_array_equal(tifffile.imread("out.tif"), MOVIE + 1)
    assert len(denoised) == 4
    assert "in 4 pieces" in capsys.readouterr().out
    assert set(Path().iterdir()) - before == {Path("out.tif")}


@pytest.mark.usefixtures("denoised")
def test_a_large_hyperstack_becomes_a_calibrated_bigtiff(monkeypatch):
    stack = np.random.default_rng(0).integers(1, 999, (3, 4, 2, 60, 70), np.uint16)
    tifffile.imwrite("in.tif", stack, imagej=True, resolution=(4, 4), metadata={"axes": "TZCYX", "unit": "um"})
    with monkeypatch.context() as small:
        small.setattr("patchscope.files.limits.MAX_BYTES", 100_000)
        small.setattr("patchscope.files.writers.tiff.CLASSIC_BYTES", 0)
        assert main("denoise in.tif out.tif".split()) == 0
    with tifffile.TiffFile("out.tif") as file:
        assert file.is_bigtiff
    result = read_image("out.tif")
    np.testing.assert_array_equal(result.pixels, read_image("in.tif").pixels + 1)
    assert str(result.pixel_size) == "0.25 µm"


@pytest.mark.usefixtures("small_limit", "denoised")
def test_zarr_holds_the_calibration_and_replaces_only_a_result(capsys):
    assert main("denoise movie.tif out.zarr".split()) == main("denoise movie.tif out.ome.zarr".split()) == 0
    plain, ome = zarr.open("out.zarr"), zarr.open("out.ome.zarr")
    np.testing.assert_array_equal([plain[:], ome["0"][:]], [MOVIE + 1] * 2)
    assert [plain.attrs[key] for key in ("axes", "scale", "units")] == ["TYX", [0.5, 0.25, 0.25], ["s", "µm", "µm"]]
    (image,) = ome.attrs["ome"]["multiscales"]
    assert [axis["unit"] for axis in image["axes"]] == ["second", "micrometer", "micrometer"]
    assert image["datasets"][0]["coordinateTransformations"] == [{"type": "scale", "scale": [0.5, 0.25, 0.25]}]
    zarr.save("own.zarr", MOVIE)
    commands = ("out.zarr", "out.zarr --force", "own.zarr --force")
    assert [main(f"denoise movie.tif {command}".split()) for command in commands] == [2, 0, 2]
    np.testing.assert_array_equal(zarr.load("own.zarr"), MOVIE)


@pytest.mark.usefixtures("small_limit")
@pytest.mark.parametrize(("again", "redone"), [("", 2), ("--strength 0.5", 4)])
def test_an_interrupted_run_leaves_no_result_and_is_resumed(denoised, monkeypatch, again, redone):
    put = PieceStore.put

    def put_two(*arguments):
        put(*arguments)
        if len(denoised) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(PieceStore, "put", put_two)
    assert main("denoise movie.tif out.tif".split()) == 130
    assert sorted(path.name for path in Path().iterdir()) == ["movie.tif", "out.tif.unfinished"]
    assert main(f"denoise movie.tif out.tif {again}".split()) == 0
    assert len(denoised) == 2 + redone
    np.testing.assert_array_equal(tifffile.imread("out.tif"), MOVIE + 1)
    assert sorted(path.name for path in Path().iterdir()) == ["movie.tif", "out.tif"]


@pytest.mark.usefixtures("small_limit")
def test_what_needs_the_whole_stack_is_refused(capsys):
    assert main("denoise movie.tif out.tif --add-noise 5".split()) == 2
    assert "--add-noise" in capsys.readouterr().err
