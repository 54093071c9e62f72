"""Read an image from a path or an upload: recognise its format, list its datasets, and decode the chosen one."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path, PureWindowsPath

import numpy as np

from patchcore.errors import InputError
from patchscope.files.formats import described_by, format_of, npy, reader_of
from patchscope.files.picture import Picture
from patchscope.files.protocol import File
from patchscope.files.stored import StoredImage, explained
from patchscope.files.variants import choose


def read_image(path: str | PathLike[str], *, variable: str | None = None, axes: str | None = None) -> Picture:
    """Read an image, a stack or a cube.

    Parameters
    ----------
    path : str or path-like
        The file. An ENVI cube is named by its header or by its data file.
    variable : str, optional
        Which image to take from a file that holds several: a MATLAB variable, or one of the `choices` of an
        `AmbiguousFile`.
    axes : str, optional
        What the axes are, in the file's order, where it does not say or says wrongly: "TYX", "ZCYX", or just "Z".

    Returns
    -------
    Picture
        The pixels, upright and in the file's type and units, their axes and calibration, and which are missing.

    Raises
    ------
    AmbiguousFile
        If the file holds several images and `variable` names none of them.
    InputError
        If the file is damaged, of an unknown format, or over a limit.

    Examples
    --------
    >>> from importlib.resources import files
    >>> read_image(files("patchscope.samples") / "camera.png").pixels.shape
    (512, 512)
    """
    with open_image(path, variable=variable, axes=axes) as stored:
        return stored.read()


@contextmanager
def open_image(
    path: str | PathLike[str], *, variable: str | None = None, axes: str | None = None
) -> Iterator[StoredImage]:
    """Open an image without decoding it, to read a large stack in pieces.

    Parameters
    ----------
    path, variable, axes
        As for `read_image`.

    Yields
    ------
    StoredImage
        Its `sizes` are known at once, and `read(T=slice(0, 8))` gives that part as a `Picture`. Of TIFF, MRC, HDF5,
        DM, ENVI and .npy files, only that part is decoded, and the limit on size applies to it alone.

    Examples
    --------
    >>> from importlib.resources import files
    >>> with open_image(files("patchscope.samples") / "indian_pines.npy") as cube:
    ...     cube.sizes, cube.read(Y=slice(0, 8)).pixels.shape
    ({'Y': 64, 'X': 64, 'C': 200}, (8, 64, 200))
    """
    path = Path(path)
    with ExitStack() as resources:
        with explained(path.name):
            stored = _open(_on_disk(path, resources), variable, axes)
        yield stored


def read_upload(files: Mapping[str, bytes], *, variable: str | None = None, axes: str | None = None) -> Picture:
    """Read an image from bytes, as `read_image` does from a path.

    Parameters
    ----------
    files : mapping of str to bytes
        The content by name: one image, or an ENVI header and its data. The names are never opened.
    variable, axes
        As for `read_image`.

    Returns
    -------
    Picture

    Examples
    --------
    >>> read_upload({"tiny.pgm": b"P2 2 1 255 3 4"}).pixels.tolist()
    [[3, 4]]
    """
    with ExitStack() as resources:
        uploaded: list[File] = []
        # A Windows path splits at both kinds of slash.
        uploaded += [File(PureWindowsPath(name).name, data, resources, uploaded) for name, data in files.items()]
        described = {described_by(file) for file in uploaded}
        if len(described) != 1 or len(uploaded) > 2:
            raise InputError(
                f"{len(files)} files do not make one image. Upload a single file, "
                "or an ENVI header and the data file of the same name."
            )
        with explained((file := described.pop()).name):
            stored = _open(file, variable, axes)
        return stored.read()


def read_dictionary(data: bytes) -> np.ndarray:
    """The (K, d) atoms in a .npy file."""
    with explained("the dictionary"):
        if format_of(file := File("", data, ExitStack())) != ".npy":
            raise InputError("It is not a .npy file. Save the atoms with numpy.save.")
        return npy.read_atoms(file)


def _open(file: File, variable: str | None, axes: str | None) -> StoredImage:
    return StoredImage(file.name, choose(reader_of(file).datasets(file), variable, axes))


def _on_disk(path: Path, resources: ExitStack) -> File:
    try:
        if path.is_dir():
            raise InputError("It is a folder. Check the path, or name the files in it, as in folder/*.png.")
        (file := File(path.name, path, resources)).open()
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path.") from error
    return file
