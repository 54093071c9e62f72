"""The viewer's pictures, served tile by tile, so that its speed does not depend on the size of the image."""

import secrets
from collections.abc import Hashable
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import numpy as np
from PIL import Image
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from patchscope.figures.raster import png
from patchscope.figures.views import Look

TILE = 256


@dataclass(frozen=True, eq=False)
class Layer:
    """One picture of a viewer. With `marked`, missing pixels are magenta, and otherwise black."""

    name: str
    pixels: np.ndarray
    observed: np.ndarray | None
    look: Look
    marked: bool = True
    token: str = field(default_factory=secrets.token_urlsafe, init=False)
    """Its address, which only its visitor's browser is told."""

    @property
    def identity(self) -> Hashable:
        """Equal for views of the same memory, shown in the same way. Hashing the pixels would take too long."""
        arrays = [array for array in (self.pixels, self.observed) if array is not None]
        return self.name, self.look, self.marked, *((one.ctypes.data, one.shape, one.strides) for one in arrays)

    def tile(self, level: int, column: int, row: int) -> np.ndarray:
        """RGB of a square of TILE × 2**level pixels. Above level 0, each is the mean of four samples."""
        side, step = TILE << level, 1 << max(level - 1, 0)
        part = np.s_[row * side : (row + 1) * side : step, column * side : (column + 1) * side : step]
        observed = None if self.observed is None else self.observed[part]
        colours = self.look.colours(self.pixels[part], observed, self.marked)
        return np.asarray(Image.fromarray(colours).reduce(2)) if level else colours

    def value(self, x: int, y: int) -> str:
        """The pixel's values in the bands that are shown, in the file's units."""
        values = np.atleast_1d(self.pixels[y, x])
        known = np.broadcast_to(True if self.observed is None else self.observed[y, x], values.shape)
        style = "d" if values.dtype.kind in "iub" else ".5g"
        return ", ".join(format(values[band].item(), style) if known[band] else "missing" for band in self.look.bands)


LAYERS: WeakValueDictionary[str, Layer] = WeakValueDictionary()
"""By token. A layer lasts as long as its visitor holds it."""


def _find(request: Request, scale: int) -> tuple[Layer, int, int] | None:
    layer, x, y = LAYERS.get(request.path_params["token"]), request.path_params["x"], request.path_params["y"]
    inside = layer is not None and x * scale < layer.pixels.shape[1] and y * scale < layer.pixels.shape[0]
    return (layer, x, y) if layer and inside else None


def _tile(request: Request) -> Response:
    level = min(request.path_params["level"], 20)
    if (found := _find(request, TILE << level)) is None:
        return Response(status_code=404)
    layer, column, row = found
    headers = {"Cache-Control": "private, no-store"}
    return Response(png(layer.tile(level, column, row)), media_type="image/png", headers=headers)


def _value(request: Request) -> Response:
    found = _find(request, 1)
    return Response(status_code=404) if found is None else JSONResponse(found[0].value(*found[1:]))


# Streamlit does not put the host's base path in front of an app's own routes.
ROUTES = [
    Route("/{base:path}viewer/{token}/tile/{level:int}/{x:int}/{y:int}", _tile),
    Route("/{base:path}viewer/{token}/value/{x:int}/{y:int}", _value),
]
