import ast
import csv
from dataclasses import replace
from html.parser import HTMLParser
from io import BytesIO, StringIO
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image

import patchcore
from patchscope import read_sample
from patchscope.exports import python, report, tables
from patchscope.exports.pictures import pictures_zip
from patchscope.figures.figure import Table
from patchscope.figures.questions import Questions
from patchscope.figures.raster import mosaic, mosaic_index
from patchscope.figures.views import MISSING, Look
from patchscope.recipes.wording import number
from patchscope.source import Source
from patchscope.ui.viewer.tiles import Layer

NAME = "=cmd|'<script>alert(1)</script>\"\n**x**.png"


@pytest.fixture(scope="module")
def e():
    return patchcore.explore(read_sample("Cat").pixels, (172, 115), neighbors=30, window=30)


def test_csv_and_npz_hold_the_numbers_exactly(e):
    rows = list(csv.DictReader(StringIO(tables.group_csv(e))))
    assert [[float(row["x"]), float(row["y"])] for row in rows] == e.group.centers.tolist()
    assert [float(row["distance"]) for row in rows] == e.group.distances.tolist()
    assert [float(row["score_2"]) for row in rows] == e.scores[:, 1].tolist()
    assert [int(row["gaussian"]) - 1 for row in rows] == e.mixture.labels.tolist()
    components = list(csv.DictReader(StringIO(tables.components_csv(e))))
    assert [float(row["p_values"]) for row in components] == e.normality.p_values.tolist()
    np.testing.assert_array_equal(np.load(BytesIO(tables.arrays_npz(e)))["patches"].reshape(31, -1), e.group.patches)


def test_a_pages_pictures_are_pngs(e):
    figures = Questions(e).figures("PCA", "rebuilt", "spectrum", "cloud")
    with ZipFile(BytesIO(pictures_zip(figures))) as archive:
        pictures = [Image.open(BytesIO(archive.read(name))) for name in archive.namelist()]
    assert [picture.format for picture in pictures] == ["PNG"] * len(figures)
    np.testing.assert_array_equal(pictures[0], figures[0].pixels)


def test_a_report_holds_its_verdicts_asks_for_nothing_and_keeps_a_name_as_text(e):
    tags, addresses, texts = set(), [], []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.add(tag)
            addresses.extend(value for name, value in attributes if name in ("src", "href"))

        def handle_data(self, text):
            texts.append(text)

    source = Source(replace(read_sample("Cat"), name=NAME))
    Reader().feed(report.of_exploration(source, Questions(e), "", ""))
    assert "script" not in tags
    assert {address[:11] for address in addresses} == {"data:image/"}
    assert {NAME, *e.verdict.sentences.values()} <= set(texts)
    assert source.stem.isidentifier()
    tree = ast.parse(python.for_exploration(source, e, None))
    assert NAME in [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]


def test_a_click_on_a_mosaic_finds_the_patch_drawn_there():
    pixels = mosaic(np.arange(23).reshape(23, 1, 1, 1) * np.ones((4, 4, 1)) / 255, columns=5, width=100)
    for y, x in zip(*np.nonzero(pixels[..., 3]), strict=True):
        assert mosaic_index(x / pixels.shape[1], y / len(pixels), 23, 5) == pixels[y, x, 0]
    assert mosaic_index(0.9, 0.9, 23, 5) is None


def test_a_preview_ignores_depth_and_a_hot_pixel_and_marks_what_is_missing():
    camera = read_sample("Camera").pixels
    deep = camera.astype(np.uint16) * 16
    deep[0, 0] = 65535
    shown, expected = (Look.of(image, None, False).colours(image) for image in (deep, camera))
    np.testing.assert_array_equal(shown[1:], expected[1:])
    observed = camera > 100
    assert (Look.of(camera, observed, False).colours(camera, observed)[~observed] == MISSING).all()


def test_a_tables_csv_keeps_numbers_and_disarms_formulas():
    cells = ["-1.5e-3", "=1+1", "@a", "-2+cmd", 'a,"b"', "σ"]
    rows = list(csv.reader(StringIO(tables.table_csv(Table("", {"+x": cells})).decode("utf-8-sig"))))
    assert [row[0] for row in rows] == ["'+x", "-1.5e-3", "'=1+1", "'@a", "'-2+cmd", 'a,"b"', "σ"]


def test_the_viewers_tiles_are_the_picture_and_its_values_the_files():
    pixels = np.random.default_rng(0).integers(0, 4096, (300, 601), np.uint16)
    layer = Layer("", pixels, observed := pixels > 9, look := Look.of(pixels, None, False))
    colours = look.colours(pixels, observed)
    np.testing.assert_array_equal(layer.tile(0, 2, 1), colours[256:, 512:])
    halved = colours[:, :512].reshape(150, 2, 256, 2, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(layer.tile(1, 0, 0), halved, atol=0.5)
    assert layer.tile(2, 0, 0).shape == (75, 151, 3)
    y, x = np.argwhere(~observed)[0]
    assert (layer.value(600, 7), layer.value(x, y)) == (str(pixels[7, 600]), "missing")


@pytest.mark.parametrize(("value", "text"), [(1170.4, "1170"), (25.04, "25"), (0.012345, "0.0123"), (0, "0")])
def test_a_figure_in_a_sentence_has_no_needless_exponent(value, text):
    assert number(value) == text
