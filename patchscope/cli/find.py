"""`patchscope find matches`, `regions` and `defects`."""

import json
from argparse import ArgumentParser, BooleanOptionalAction, Namespace, _SubParsersAction
from pathlib import Path
from typing import Any

import numpy as np

from patchcore import InputError, Specimen
from patchcore.find.defects import FALSE_ALARMS
from patchscope.cli.console import add_file_options, progress_bar, require_free, say, whole_numbers, write_report
from patchscope.cli.planes import add_plane_options, read_plane
from patchscope.exports.tables import table_csv
from patchscope.files import Picture, output_format, output_paths, save_result, write_atomically
from patchscope.finding import outputs
from patchscope.finding.answers import answer
from patchscope.finding.search import HELP, Found, Mode, Search
from patchscope.source import Source, channels_note

ABOUT: dict[Mode, str] = {
    "matches": "Find every place that is like the one at a point.",
    "regions": "Divide an image into textures, grains or phases.",
    "defects": "Find the places that nothing else in an image explains.",
}
SCALE = {"type": int, "metavar": "N"}
OPTIONS: dict[Mode, dict[str, dict[str, Any]]] = {
    "matches": {
        "at": {"type": whole_numbers(2), "required": True, "metavar": "X,Y", "help": "The point, counted from 0."},
        "size": {"type": int, "default": 15, "metavar": "N"},
        "rotate": {"action": BooleanOptionalAction, "default": True},
        "mirror": {"action": BooleanOptionalAction, "default": False},
        "threshold": {"type": float, "metavar": "SCORE"},
    },
    "regions": {"n_regions": {"type": int, "metavar": "N"}, "scale": SCALE},
    "defects": {"false_alarms": {"type": float, "default": FALSE_ALARMS, "metavar": "RATE"}, "scale": SCALE},
}


def add_command(commands: _SubParsersAction) -> None:
    about = "Find matches, regions or defects in a whole image."
    modes = commands.add_parser("find", help=about, description=about).add_subparsers(required=True, metavar="MODE")
    for mode, about in ABOUT.items():
        _add_options(modes.add_parser(mode, help=about, description=about), mode)


def _add_options(command: ArgumentParser, mode: Mode) -> None:
    command.add_argument("image", type=Path, metavar="IMAGE")
    for name, kind in OPTIONS[mode].items():
        help = HELP.get(name, "") + " Default: %(default)s." * ("default" in kind)
        command.add_argument(f"--{name.replace('_', '-')}", **{"help": help, **kind})
    add_plane_options(command, "Search")
    command.add_argument("--csv", type=Path, metavar="FILE", help="Write the table, in pixels and physical units.")
    for name, title in outputs.IMAGES[mode].items():
        command.add_argument(
            f"--{name}", type=Path, metavar="FILE", help=f"Write the {title.lower()}, as .tif or .npy."
        )
    command.add_argument("--json", action="store_true", help="Print the answer and the table as JSON.")
    add_file_options(command)
    command.set_defaults(run=run, mode=mode)


def run(chosen: Namespace) -> int:
    images = {name: path for name in outputs.IMAGES[chosen.mode] if (path := getattr(chosen, name))}
    _require_writable(chosen, images)
    source = read_plane(chosen)
    picture = source.picture
    specimen = Specimen.of(picture.pixels, picture.observed, chosen.bands)
    search = Search.of(chosen.mode, chosen.bands, **{name: getattr(chosen, name) for name in OPTIONS[chosen.mode]})
    with progress_bar() as progress:
        found = search.step(specimen)(progress=progress)

    notes = [source.plane_name, *picture.notes, channels_note(specimen, chosen.bands)]
    if chosen.csv:
        write_atomically(chosen.csv, table_csv(outputs.table(found, picture.pixel_size)), force=chosen.force)
    for name, path in images.items():
        image = outputs.image(found, name, picture)
        notes += save_result(path, image.pixels, image, dtype="same", force=chosen.force).notes
    if chosen.report:
        write_report(chosen.report, _report(source, specimen, search, found), chosen.force)
    if chosen.json:
        table = {name: values.tolist() for name, values in outputs.columns(found, picture.pixel_size).items()}
        about = {
            "answer": answer(found),
            "threshold": getattr(found, "threshold", None),
            "notes": list(filter(None, notes)),
        }
        print(json.dumps(about | table))
    else:
        for line in filter(None, [f"{source.summary}.", *notes, answer(found)]):
            say(line)
    return 0


def _require_writable(chosen: Namespace, images: dict[str, Path]) -> None:
    """Before the work, and before anything is written."""
    for name, path in images.items():
        stand_in = np.zeros((8, 8), np.uint8 if name == "labels" else np.float32)
        output_format(path, Picture(stand_in, None, name, colour=False, peak=None), "same")
    paths = [
        *filter(None, [chosen.csv, chosen.report]),
        *(one for path in images.values() for one in output_paths(path)),
    ]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("Two of the outputs have the same name. Give each its own.")
    for path in paths:
        require_free(path, chosen.force, spared=[chosen.image])


def _report(source: Source, specimen: Specimen, search: Search, found: Found) -> str:
    from patchscope.exports import python, report  # the charts take half a second to import
    from patchscope.figures.views import specimen_look
    from patchscope.finding.figures import Figures

    section = Figures(found, specimen, specimen_look(specimen)).section(source.picture.pixel_size)
    return report.of_sections(source, [section], python.for_calls(source, search.calls()), source.plane_name)
