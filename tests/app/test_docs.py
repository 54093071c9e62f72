"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import data

from docs import make_reference
from patchscope.cli.main import main

ROOT = Path(__file__).parents[2]
DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(doc):
    text = doc.read_text(encoding="utf-8")
    return re.findall(r"```python\n(.*?)```", text, re.DOTALL), re.findall(r"^patchscope ([a-z].*)", text, re.MULTILINE)


@pytest.mark.parametrize("doc", [doc for doc in DOCS if any(examples(doc))], ids=lambda doc: doc.name)
def test_examples_run(doc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    photo = data.camera()[100:164, 200:280]
    Image.fromarray(photo).save("photo.png")
    Image.fromarray(np.random.default_rng(0).random(photo.shape) > 0.2).save("mask.png")
    tifffile.imwrite("micrograph.tif", photo.astype(np.uint16) * 16)
    python, commands = examples(doc)
    exec("\n".join(python), {})
    assert [main(shlex.split(command)) for command in commands] == [0] * len(commands)


@pytest.mark.parametrize("doc", DOCS, ids=lambda doc: doc.name)
def test_links_lead_somewhere(doc):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", doc.read_text(encoding="utf-8")):
        target = doc.parent / path if path else doc
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_reference_is_current():
    written = make_reference.TARGET.read_text(encoding="utf-8")
    assert written == make_reference.reference(), "Run: python -m docs.make_reference"


def test_the_lecturers_links_open_with_every_setting_in_use(open_link):
    for address in re.findall(
        r"\]\((http://localhost[^)]*)", (ROOT / "docs" / "lecture.md").read_text(encoding="utf-8")
    ):
        url = urlsplit(address)
        query = parse_qs(url.query)
        app = open_link(url.path[1:] or "Select", **query)
        assert app.headline
        for key, texts in query.items():
            shown = "{}-{}".format(*app.point) if key == "at" else app.session_state[f"{key}-0"]
            assert [str(value) for value in np.atleast_1d(shown)] == texts
