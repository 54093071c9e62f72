"""`patchscope explore`."""

import json
from argparse import BooleanOptionalAction, Namespace, _SubParsersAction
from pathlib import Path
from typing import Any

from patchcore import Specimen, explore
from patchscope.cli.console import add_file_options, progress_bar, require_free, say, whole_numbers, write_report
from patchscope.cli.planes import add_plane_options, read_plane
from patchscope.exports import tables
from patchscope.settings import DEFAULTS, SETTINGS
from patchscope.source import channels_note


def add_command(commands: _SubParsersAction) -> None:
    about = "Analyse the patches that resemble the one at a point."
    command = commands.add_parser("explore", help=about, description=about)
    command.add_argument("image", type=Path, metavar="IMAGE")
    command.add_argument("--at", type=whole_numbers(2), required=True, metavar="X,Y", help="The point, counted from 0.")
    add_plane_options(command, "Explore")
    command.add_argument("--json", action="store_true", help="Print all figures as JSON.")
    add_file_options(command)
    for name, setting in SETTINGS.items():
        default = DEFAULTS[name]
        kind: dict[str, Any] = {"type": int, "metavar": "N"}
        if setting.choices:
            kind = {"choices": setting.choices, "type": type(default)}
        elif isinstance(default, bool):
            kind = {"action": BooleanOptionalAction}
        command.add_argument(
            f"--{name.replace('_', '-')}", default=default, help=f"{setting.help} Default: %(default)s.", **kind
        )
    command.set_defaults(run=run)


def run(chosen: Namespace) -> int:
    if chosen.report:
        require_free(chosen.report, chosen.force, spared=[chosen.image])
    source = read_plane(chosen)
    specimen = Specimen.of(source.picture.pixels, source.picture.observed, chosen.bands)
    e = explore(specimen, chosen.at, **{name: getattr(chosen, name) for name in SETTINGS})
    with progress_bar() as progress:
        e.verdict.simulation(progress)
    note = channels_note(specimen, chosen.bands)
    if chosen.report:
        from patchscope.exports import python, report  # the charts take half a second to import
        from patchscope.figures.questions import Questions

        code = python.for_exploration(source, e, chosen.bands)
        write_report(chosen.report, report.of_exploration(source, Questions(e), code, note), chosen.force)
    if chosen.json:
        say(json.dumps(tables.summary(e) | {"plane": source.plane, "notes": source.picture.notes}))
    else:
        about = [f"{source.summary}.", f"Plane {source.plane_name}." * bool(source.plane), *source.picture.notes, note]
        answers = dict.fromkeys([*e.verdict.sentences.values(), e.verdict.scale_advice])
        for line in filter(None, [" ".join(filter(None, about)), e.headline, *answers]):
            say(line)
    return 0
