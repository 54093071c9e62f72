"""HDF5 through h5py: plain datasets, and HyperSpy's. EMD, which is HDF5 too, goes on to RosettaSciIO."""

import json
from contextlib import suppress
from functools import partial
from typing import Any

import h5py
import numpy as np

from patchcore.errors import InputError
from patchscope.files.formats.instruments import electron, signals
from patchscope.files.limits import check_bytes
from patchscope.files.metadata import Metadata, PixelSize, Step
from patchscope.files.protocol import Dataset, Decoded, File, from_array


def datasets(file: File) -> list[Dataset]:
    root = opened(file)
    own = own_datasets(root)
    is_velox = "Version" in own and any(name.startswith("Data/") for name in own)
    if is_velox or any("emd_group_type" in item.parent.attrs for item in own.values()):
        if _reaches_outside(root):
            raise InputError("It refers to data in other files, which are never opened. Save it as one file.")
        for item in own.values():
            checked(item)
        return electron.velox_datasets(root) if is_velox else electron.berkeley_datasets(root)
    if "file_format_version" in root.attrs and "Experiments" in root:
        found = [item for name, item in own.items() if name.split("/")[::2] == ["Experiments", "data"]]
        return signals.named_apart([_hyperspy(item, own) for item in found if item.name.count("/") == 3])
    numbers = {name: item for name, item in own.items() if item.dtype.kind in "buifc"}
    images = [_plain(name, item) for name, item in numbers.items() if sum(n > 1 for n in item.shape or ()) >= 2]
    if not images:
        raise InputError("It has no numeric matrix. Save the image as a dataset of two or more axes.")
    return images


def opened(file: File) -> h5py.File:
    return file.resources.enter_context(h5py.File(file.open(), "r"))


def own_datasets(root: h5py.File) -> dict[str, h5py.Dataset]:
    """By path. Links and external storage can name any file on this computer, so they are never followed."""
    found: dict[str, h5py.Dataset] = {}

    def collect(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and item.shape is not None and not (item.external or item.is_virtual):
            found[name] = item

    root.visititems(collect)
    return found


def checked(item: h5py.Dataset) -> h5py.Dataset:
    """A chunk is decoded whole, however little of it is asked for."""
    check_bytes(item.chunks or (), item.dtype.itemsize)
    filters = item.id.get_create_plist()
    if not all(h5py.h5z.filter_avail(filters.get_filter(n)[0]) for n in range(filters.get_nfilters())):
        raise InputError("It is compressed with a plug-in of HDF5, such as Blosc. Save it with gzip.")
    return item


def text(value: Any) -> str:
    value = np.asarray(value).item() if np.size(value) == 1 else value
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _reaches_outside(root: h5py.File) -> bool:
    def is_outside(name: str, link: Any) -> bool | None:
        item = root[name] if isinstance(link, h5py.HardLink) else None
        stored_outside = isinstance(item, h5py.Dataset) and (item.external or item.is_virtual)
        return True if stored_outside or isinstance(link, h5py.ExternalLink) else None

    return bool(root.visititems_links(is_outside))


def _hyperspy(data: h5py.Dataset, own: dict[str, h5py.Dataset]) -> Dataset | None:
    group, axes = data.parent, []
    for index in range(data.ndim):
        if not isinstance(group.get(f"axis-{index}", getlink=True), h5py.HardLink):
            raise KeyError("an axis is not described")
        axis = {
            key: text(value) if key in ("name", "units") else value
            for key, value in group[f"axis-{index}"].attrs.items()
        }
        axis = {key: value for key, value in axis.items() if not (isinstance(value, str) and value == "_None_")}
        if (uneven := own.get(f"{group.name[1:]}/axis-{index}/axis")) is not None and uneven.size == data.shape[index]:
            axis["axis"] = uneven[()]
        axes.append(axis)
    return signals.dataset(group.name.rpartition("/")[2], checked(data), axes)


def _plain(name: str, item: h5py.Dataset) -> Dataset:
    axes, metadata = _axes(item), Metadata()
    with suppress(KeyError, ValueError, TypeError):
        *z, y, x = map(float, item.attrs["element_size_um"])  # as Fiji and ilastik write it
        metadata = Metadata(pixel_size=PixelSize.of(x, y, "µm"), steps={"Z": Step(z[-1], "µm")} if z else {})
        axes = axes or ("ZYX" if z and item.ndim == 3 and item.shape[-1] > 4 else "")
    interpret = Decoded if axes else from_array
    load = partial(checked, item)
    return Dataset(name, item.shape, item.dtype, axes, load, metadata, interpret, piecewise=True, habit="HDF5")


def _axes(item: h5py.Dataset) -> str:
    """From HDF5's own labels, an attribute "axes", or ilastik's "axistags". Empty unless they name every axis."""
    names = ["".join(text(label)[:1] for label in item.attrs.get("DIMENSION_LABELS", ())), text(item.attrs.get("axes"))]
    with suppress(KeyError, ValueError, TypeError):
        names.append("".join(axis["key"] for axis in json.loads(text(item.attrs["axistags"]))["axes"]))
    fitting = (name.upper() for name in names if len(name) == item.ndim == len(set(name.upper()) & set("TZCYX")))
    return next((name for name in fitting if "Y" in name and "X" in name), "")
