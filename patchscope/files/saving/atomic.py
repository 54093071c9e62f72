"""Files that are written whole or not at all."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from patchcore.errors import InputError


def write_atomically(path: str | os.PathLike[str], data: bytes, *, force: bool = False) -> None:
    """Write the whole file or none of it.

    Parameters
    ----------
    path : str or path-like
        The file. A link is followed, and stays a link.
    data : bytes
        Its content.
    force : bool
        Whether to replace a file that exists. It keeps its permissions.
    """
    with drafts([Path(path)], force) as (draft,):
        draft.write_bytes(data)


@contextmanager
def drafts(paths: Sequence[Path], force: bool) -> Iterator[list[Path]]:
    """Hidden files to write to, which take the paths' places if all goes well and are removed if not."""
    targets = [Path(os.path.realpath(path)) for path in paths]  # a link stays a link
    hidden = [target.parent / f".{uuid4().hex}.part" for target in targets]
    litter = list(hidden)
    try:
        for path, target in zip(paths, targets, strict=True):
            if target.exists() and not target.is_file():
                raise InputError(f"Cannot write {path.name}. It is not an ordinary file. Choose another name.")
            if target.exists() and not force:
                raise FileExistsError(0, "", path)
        yield hidden
        for draft, target in zip(hidden, targets, strict=True):
            with draft.open("r+b") as stream:
                os.fsync(stream.fileno())
            if not force:
                target.touch(exist_ok=False)  # claims the name, so that of two writers only one wins
                litter.append(target)
        for draft, target in zip(hidden, targets, strict=True):
            with suppress(OSError):  # there may be no older file, or no modes on this disk
                shutil.copymode(target, draft)
            draft.replace(target)
        litter = []
    except FileExistsError as error:
        name = Path(error.filename).name
        raise InputError(f"{name} exists. Choose another name, or replace it with --force.") from error
    except OSError as error:
        raise InputError(f"Cannot write {paths[0].name}. {error.strerror or error}. Choose another place.") from error
    finally:
        for path in litter:
            with suppress(OSError):
                path.unlink()
