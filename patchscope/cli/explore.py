"""`patchscope explore`."""

import json
from argparse import BooleanOptionalAction, Namespace, _SubParsersAction
from pathlib import Path
from typing import Any

from patchcore import Specimen, explore
from patchscope.cli.console import add_file_options, progress_bar, require_free, whole_numbers, write_report
from patchscope.exports import tables
from patchscope.files import read_image
from patchscope.settings import DEFAULTS, SETTINGS
from patchscope.source import Source, channels_note


def add_command(commands: _SubParsersAction) -> None:
    about = "Analyse the patches that resemble the one at a point."
    command = commands.add_parser("explore", help=about, description=about)
    command.add_argument("image", type=Path, metavar="IMAGE")
    command.add_argument("--at", type=whole_numbers(2), required=True, metavar="X,Y", help="The point, counted from 0.")
    command.add_argument(
        "--bands",
        type=whole_numbers(1, 2, 3),
        metavar="B,B,B",
        help="Explore a cube in these bands, not in its principal components.",
    )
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
    source = Source(read_image(chosen.image, variable=chosen.variable, axes=chosen.axes), chosen.variable)
    specimen = Specimen.of(source.picture.pixels, source.picture.observed, chosen.bands)
    e = explore(specimen, chosen.at, **{name: getattr(chosen, name) for name in SETTINGS})
    with progress_bar() as progress:
        e.verdict.simulation(progress)
    note = channels_note(specimen, chosen.bands)
    if chosen.report:
        from patchscope.exports import report  # the charts take half a second to import
        from patchscope.figures.questions import Questions

        write_report(chosen.report, report.of_exploration(source, Questions(e), chosen.bands, note), chosen.force)
    if chosen.json:
        print(json.dumps(tables.summary(e)))
    else:
        answers = dict.fromkeys([*e.verdict.sentences.values(), e.verdict.scale_advice])
        print(f"{source.summary}. {note}".strip(), e.headline, *filter(None, answers), sep="\n")
    return 0
