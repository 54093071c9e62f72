"""The commands under a shell that expands no patterns, a pipe that closes, and a scheduler that stops them."""

import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

from patchscope.cli.main import main


@pytest.fixture(autouse=True)
def _scans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scans").mkdir()
    for name in ("a", "b", "[a]"):
        np.save(f"scans/{name}.npy", np.random.default_rng(0).normal(size=(12, 12)))


def denoise(*names):
    return main(["denoise", *names, "--method", "dct", "--sigma", "1"])


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def test_a_pattern_is_expanded_unless_a_file_has_that_name(capsys):
    assert denoise("scans/?.npy", "all/") == denoise("scans/[a].npy", "one/") == 0
    assert (names_in("all"), names_in("one")) == (["a.npy", "b.npy"], ["[a].npy"])
    assert denoise("scans/*.tif", "none/") == 2
    assert "Cannot read *.tif" in capsys.readouterr().err


def test_the_work_goes_on_when_the_pipe_closes(monkeypatch, capsys):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as closed, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", closed)
        assert denoise("scans/a.npy", "scans/b.npy", "out/") == 0
    assert (names_in("out"), capsys.readouterr().err) == (["a.npy", "b.npy"], "")


def test_sigterm_during_a_write_leaves_nothing(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: signal.raise_signal(signal.SIGTERM))
    before = signal.getsignal(signal.SIGTERM)
    with pytest.raises(SystemExit, match="143"):
        denoise("scans/a.npy", "out/")
    assert (names_in("out"), signal.getsignal(signal.SIGTERM)) == ([], before)
