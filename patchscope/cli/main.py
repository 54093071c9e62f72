"""`patchscope`: start the app, or run one command."""

import signal
import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from threading import current_thread, main_thread

from patchscope import __version__
from patchscope.cli import explore, find, restore
from patchscope.cli.console import FAILURES, complain, expanded, silence_output


def parser() -> ArgumentParser:
    top = ArgumentParser(
        "patchscope",
        description="Explore the patches of an image, and restore it with them.",
        epilog="With no command, patchscope starts the app and takes Streamlit's flags, such as --server.port 8080.",
    )
    top.add_argument("--version", action="version", version=f"patchscope {__version__}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")
    explore.add_command(commands)
    find.add_command(commands)
    restore.add_commands(commands)
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status: 0, or 2 for bad input."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if not arguments or (arguments[0].startswith("--") and "." in arguments[0]):
        return serve(arguments)
    if isinstance(sys.stdout, TextIOWrapper):  # output sent to a file on Windows has no σ
        sys.stdout.reconfigure(errors="replace")
    chosen = parser().parse_args(arguments)
    if "inputs" in chosen:
        chosen.inputs = expanded(chosen.inputs)
    try:
        with _unwinding_on_sigterm():
            status = chosen.run(chosen)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # the reader, such as `head`, has what it wanted
        silence_output()
        return 0
    except FAILURES as error:
        return complain(error)
    except KeyboardInterrupt:
        return 130


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """A scheduler's SIGTERM ends the run as Ctrl-C does, so that half-written files are removed."""
    if current_thread() is not main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def serve(flags: list[str]) -> int:
    from streamlit.web.cli import main as streamlit  # slow, and the commands do without it

    package = Path(__file__).parents[1]
    # A wheel carries the app inside the package; a checkout has it beside.
    folder = package / "app" if (package / "app").is_dir() else package.parent
    return streamlit(["run", str(folder / "dashboard.py"), *flags], prog_name="patchscope")
