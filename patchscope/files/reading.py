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
from patchscope.files.variants import choose


def read_image(path: str | PathLike[str], *, variable: str | None = None) -> Picture:
    """Read an image, a stack or a cube.

    Parameters
    ----------
    path : str or path-like
        The file. An ENVI cube is named by its header or by its data file.
    variable : str, optional
        Which image to take from a file that holds several: a MATLAB variable, or one of the `choices` of an
        `AmbiguousFile`.

    Returns
    -------
    Picture
        The pixels, upright and in the file's type and units, and which of them are missing.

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
    path = Path(path)
    with _explained(path.name), ExitStack() as resources:
        return _read(_on_disk(path, resources), variable)


def read_upload(files: Mapping[str, bytes], *, variable: str | None = None) -> Picture:
    """Read an image from bytes, as `read_image` does from a path.

    Parameters
    ----------
    files : mapping of str to bytes
        The content by name: one image, or an ENVI header and its data. The names are never opened.
    variable : str, optional
        Which image to take from a file that holds several.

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
        with _explained((file := described.pop()).name):
            return _read(file, variable)


def read_dictionary(data: bytes) -> np.ndarray:
    """The (K, d) atoms in a .npy file."""
    with _explained("the dictionary"):
        if format_of(file := File("", data, ExitStack())) != ".npy":
            raise InputError("It is not a .npy file. Save the atoms with numpy.save.")
        return npy.read_atoms(file)


def _read(file: File, variable: str | None) -> Picture:
    return choose(reader_of(file).datasets(file), variable).read().as_picture(file.name)


def _on_disk(path: Path, resources: ExitStack) -> File:
    try:
        if path.is_dir():
            raise InputError("It is a folder. Check the path, or name the files in it, as in folder/*.png.")
        (file := File(path.name, path, resources)).open()
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path.") from error
    return file


@contextmanager
def _explained(name: str) -> Iterator[None]:
    """Make any failure a sentence that names the file. A library's own words can hold paths, so they go."""
    try:
        yield
    except InputError as error:
        error.args = (f"Cannot read {name}. {error}",)
        raise
    except ImportError:
        raise  # a broken installation, not a broken file
    except MemoryError as error:
        raise InputError(f"Cannot read {name}. It does not fit in memory. Save a crop.") from error
    except Exception as error:  # on damaged input the decoders raise nearly every type there is
        raise InputError(
            f"Cannot read {name}. The file is truncated, damaged or an unsupported variant of its format. "
            "Copy or export it again."
        ) from error
