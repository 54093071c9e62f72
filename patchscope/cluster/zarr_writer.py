"""Zarr: one array in the input's order of axes, or OME-Zarr, which viewers open with its calibration."""

import shutil
from pathlib import Path
from typing import Any

from patchcore import InputError
from patchscope.cluster.extra import library
from patchscope.files import Saved
from patchscope.files.protocol import Sliceable
from patchscope.files.saving.preparing import contents, prepare
from patchscope.files.stored import StoredImage
from patchscope.files.writers import FORMATS, SOFTWARE, Result

CHUNK_SIDE = 1024
KEPT = {"axes' names", "pixel size", "slice spacing", "frame interval", "band positions", "channel names"}
OME_KINDS = {"T": "time", "C": "channel", "Z": "space", "Y": "space", "X": "space"}
OME_UNITS = {
    **{"m": "meter", "cm": "centimeter", "mm": "millimeter", "µm": "micrometer", "nm": "nanometer", "Å": "angstrom"},
    **{"pm": "picometer", "h": "hour", "min": "minute", "s": "second", "ms": "millisecond", "µs": "microsecond"},
}


def is_zarr(path: Path) -> bool:
    return path.suffix.lower() == ".zarr"


def require_free(path: Path, force: bool) -> None:
    """A Zarr store is a folder, so `force` replaces only one that Patchscope wrote."""
    library("zarr")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: its folder does not exist. Choose another name.")
    if path.exists() and not force:
        raise InputError(f"{path} exists. Choose another name, or replace it with --force.")
    header = path / "zarr.json"
    if path.exists() and not (header.is_file() and SOFTWARE.encode() in header.read_bytes()):
        raise InputError(f"{path} is not a result of Patchscope. Choose another name, or delete it first.")


def save_zarr(path: Path, image: Sliceable, like: StoredImage, dtype: str, force: bool, scratch: Path) -> Saved:
    """Whole or not at all: it is written in `scratch`, a folder on the same disk, and then renamed."""
    zarr, draft, is_ome = library("zarr"), scratch / "draft", path.name.lower().endswith(".ome.zarr")
    result, notes = prepare(image, like, "npy", dtype, filled=False)  # which, like Zarr, holds any type
    own = [axis for axis in result.metadata.order.replace("S", "C") if axis in result.sizes]
    axes = "".join(own if len(own) == len(result.sizes) and not is_ome else (a for a in OME_KINDS if a in result.sizes))
    shutil.rmtree(draft, ignore_errors=True)
    if is_ome:
        zarr.create_group(draft, attributes=_attributes(result, axes) | {"ome": _ome(result, axes)})
    array = zarr.create_array(
        draft / "0" if is_ome else draft,
        shape=[result.sizes[axis] for axis in axes],
        chunks=[1 if axis in "TZ" else min(result.sizes[axis], CHUNK_SIDE) for axis in axes],
        dtype=result.dtype,
        dimension_names=list(axes.lower()),
        attributes=_attributes(result, axes),
    )
    in_plane = [axis for axis in axes if axis in "YXC"]
    for t in range(result.sizes.get("T", 1)):
        for z in range(result.sizes.get("Z", 1)):
            plane = result.plane(t, z) if "C" in axes else result.plane(t, z)[..., 0]
            key = tuple({"T": t, "Z": z}.get(axis, slice(None)) for axis in axes)
            array[key] = plane.transpose(["YXC".index(axis) for axis in in_plane])
    require_free(path, force)
    if path.exists():
        shutil.rmtree(scratch / "replaced", ignore_errors=True)
        path.rename(scratch / "replaced")
    draft.rename(path)
    lost = ", ".join(name for name in contents(like.first) if name not in KEPT)
    on_values = [note for note in notes if not note.startswith(FORMATS["npy"].title)]
    return Saved(result.dtype, (*on_values, *[f"Zarr cannot hold the {lost}."] * bool(lost)))


def _steps(result: Result, axes: str) -> list[tuple[float, str]]:
    """Each axis's step and its unit; 1 and no unit where the input gave none."""
    size = result.metadata.pixel_size
    steps = {**result.metadata.steps, **({"X": (size.x, size.unit), "Y": (size.y, size.unit)} if size else {})}
    return [steps.get(axis, (1.0, "")) for axis in axes]


def _attributes(result: Result, axes: str) -> dict[str, Any]:
    scale, units = zip(*_steps(result, axes), strict=True)
    about, positions = result.metadata, result.metadata.band_positions
    held = {"channel_names": about.channel_names, "band_positions": positions and positions._asdict()}
    return {"software": SOFTWARE, "axes": axes, "scale": scale, "units": units} | {k: v for k, v in held.items() if v}


def _ome(result: Result, axes: str) -> dict[str, Any]:
    """The metadata of OME-NGFF 0.5, for one resolution."""
    steps = _steps(result, axes)
    described = [
        {"name": axis.lower(), "type": OME_KINDS[axis]} | ({"unit": OME_UNITS.get(unit, unit)} if unit else {})
        for axis, (_, unit) in zip(axes, steps, strict=True)
    ]
    scaling = {"type": "scale", "scale": [size for size, _ in steps]}
    image = {"axes": described, "datasets": [{"path": "0", "coordinateTransformations": [scaling]}]}
    return {"version": "0.5", "multiscales": [image]}
