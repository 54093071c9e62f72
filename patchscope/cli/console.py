"""What the commands share: progress bars, messages, and the options for reading and writing files."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from patchcore import InputError, Progress
from patchcore.progress import Callback
from patchscope.files import AmbiguousFile, write_atomically

# What a user can cause, and so gets a sentence.
FAILURES = (InputError, MemoryError, OSError)


def add_file_options(command: ArgumentParser) -> None:
    command.add_argument("--variable", metavar="NAME", help="Which image to take from a file that holds several.")
    command.add_argument(
        "--axes",
        metavar="LETTERS",
        help="What the file's axes are, where it does not say: T (time), Z (depth), C (channels), as in TYX or Z.",
    )
    command.add_argument("--report", type=Path, metavar="FILE", help="Also write a self-contained HTML report.")
    command.add_argument("--force", action="store_true", help="Replace files that exist.")


def whole_numbers(*counts: int) -> Callable[[str], tuple[int, ...]]:
    """The type of an option like 120,80."""

    def parse(text: str) -> tuple[int, ...]:
        parts = text.split(",")
        if len(parts) not in counts or not all(part.strip().isdecimal() for part in parts):
            raise ArgumentTypeError(f"give {' or '.join(map(str, counts))} whole numbers from 0, with commas between")
        return tuple(map(int, parts))

    return parse


def expanded(paths: Iterable[Path]) -> list[Path]:
    """With patterns such as scans/*.tif replaced by their files: a Windows shell leaves that to the program."""

    def matches(path: Path) -> list[Path]:
        return [] if os.path.lexists(path) else sorted(Path(path.anchor).glob(str(path.relative_to(path.anchor))))

    return [match for path in paths for match in matches(path) or [path]]


def require_free(path: Path, force: bool, spared: Iterable[Path]) -> None:
    """Refuse before the work what could not be written after it. Even `force` replaces nothing in `spared`."""
    real = Path(os.path.realpath(path))
    if cause := _obstacle(real):
        raise InputError(f"Cannot write {path}: {cause}. Choose another name.")
    if real.exists() and any(_is_same(real, other) for other in spared):
        raise InputError(f"{path} is already another input or result of this run. Choose another name.")
    if real.exists() and not force:
        raise InputError(f"{path} exists. Choose another name, or replace it with --force.")


def _obstacle(path: Path) -> str | None:
    if path.exists() and not path.is_file():
        return "it is a folder" if path.is_dir() else "it is not an ordinary file"
    if not path.parent.is_dir():
        return "its folder does not exist"
    return None if os.access(path.parent, os.W_OK) else "its folder is read-only"


def _is_same(path: Path, other: Path) -> bool:
    """By identity, since many disks take a.png and A.PNG for one file."""
    try:
        return path.samefile(other)
    except OSError:
        return False


def write_report(path: Path, html: str, force: bool) -> None:
    # A file's name can hold bytes that are no text.
    write_atomically(path, html.encode(errors="replace"), force=force)


@contextmanager
def progress_bar() -> Iterator[Callback]:
    """On the terminal only, so that a log stays clean."""
    with tqdm(total=1, disable=None, leave=False, bar_format="{percentage:3.0f}% |{bar:30}| {elapsed} {desc}") as bar:

        def advance(report: Progress) -> None:
            bar.set_description_str(report.stage, refresh=False)
            bar.update(min(report.fraction, 1) - bar.n)

        yield advance


def say(text: object) -> None:
    """Print a line. If nothing reads the output any more, as after `| head -1`, the work still goes on."""
    try:
        print(printable(text), flush=True)
    except BrokenPipeError:
        silence_output()


def silence_output() -> None:
    """Python would otherwise report the broken pipe again on its way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def printable(text: object) -> str:
    """A file's name must not be able to send commands to the terminal."""
    return "".join(character if character.isprintable() else "?" for character in str(text))


def complain(error: Exception, about: Path | None = None) -> int:
    if isinstance(error, MemoryError):
        error = InputError("There is not enough memory. Choose a crop, or a smaller window.")
    elif isinstance(error, OSError):
        error = InputError(f"Cannot use {error.filename or 'the output'}. {error.strerror}. Check the path.")
    hint = " Use --variable." * isinstance(error, AmbiguousFile)
    where = "" if about is None else f"{about}: "
    print(printable(f"patchscope: {where}{error}{hint}"), file=sys.stderr)
    return 2
