"""One HTML file with everything in it: no script, no request, and fit to print."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from html import escape

from patchscope import __version__
from patchscope.exports.pictures import svg
from patchscope.figures.figure import Chart, Figure, Section, Table
from patchscope.figures.questions import Questions
from patchscope.figures.raster import data_uri
from patchscope.settings import SETTINGS
from patchscope.source import Source

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1b1f24; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0; overflow-wrap: anywhere } h2 { margin: 2rem 0 .2rem; break-after: avoid }
.answer { font-size: 1.15rem; margin-top: 1.5rem; break-after: avoid } h2 + .answer { margin-top: 0 }
h3 { font-size: .9rem; margin: 1rem 0 -.8rem; break-after: avoid }
figure { display: inline-block; vertical-align: top; width: 31.5%; margin: .5rem 1.3% .5rem 0; break-inside: avoid }
figure.wide { width: 48.2% } img { display: block; width: 100% }
figcaption { font-weight: 600; font-size: .9rem } small { color: #59636e }
table { border-collapse: collapse; margin: 1rem 0; break-inside: avoid }
th, td { text-align: left; padding: .2rem 1.5rem .2rem 0; border-bottom: 1px solid #d8dee4 }
pre { background: #f6f8fa; padding: 1rem; white-space: pre-wrap; break-inside: avoid }
@media print { body { margin: 0; font-size: 10pt } }
"""
FRAGMENT_STYLE = """
h2 { font-size: 1.15rem; margin-top: 1rem } .answer { font-size: 1rem; margin-top: .3rem } small { color: inherit }
figure:only-of-type { width: min(100%, 34rem) }
div:has(> h2) { display: inline-block; vertical-align: top; width: 47%; margin-right: 2% }
"""


def of_sections(source: Source, sections: Iterable[Section], code: str, part: str = "") -> str:
    """`part` says what of the image they are about, if not all of it."""
    body = (_section(one.heading, one.answer, one.figures) for one in sections)
    return _document(source, *body, "<h2>The Python that reproduces this</h2>", _code(code), part=part)


def fragment(sections: Iterable[Section]) -> str:
    """For a notebook: the style is nested, so that it reaches nothing else on the page."""
    body = "".join(f"<div>{_section(one.heading, one.answer, one.figures)}</div>" for one in sections)
    return f'<style>.patchscope {{ {STYLE} {FRAGMENT_STYLE} }}</style><div class="patchscope">{body}</div>'


def of_exploration(source: Source, questions: Questions, code: str, note: str) -> str:
    values = [str(getattr(questions.e.options, name)) for name in SETTINGS]
    settings = Table("Options", {"Option": [one.label for one in SETTINGS.values()], "Value": values})
    sections = [*questions.sections(), Section("Settings", note, [settings])]
    return of_sections(source, sections, code, source.plane_name)


def _document(source: Source, *parts: str, part: str = "") -> str:
    title = escape(source.picture.name + ("" if source.variable is None else f": {source.variable}"))
    title += escape(f", {part}") if part else ""
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        f"<title>Patchscope: {title}</title><style>{STYLE}</style>"
        f"<h1>{title}</h1><small>{escape(source.summary)}. Patchscope {__version__}.</small>\n"
        + "\n".join(parts)
        + "</html>\n"
    )


def _section(heading: str, answer: str, figures: Iterable[Figure]) -> str:
    title = f"<h2>{escape(heading)}</h2>" * bool(heading)
    return f'{title}<p class="answer">{escape(answer)}</p>' + "".join(map(_figure, figures))


def _figure(figure: Figure) -> str:
    if isinstance(figure, Table):
        return f"<h3>{escape(figure.title)}</h3>{_table(figure.columns)}<p><small>{escape(figure.caption)}</small></p>"
    if isinstance(figure, Chart):
        address, wide = "data:image/svg+xml;base64," + b64encode(svg(figure).encode()).decode(), True
    else:
        address, wide = data_uri(figure.pixels), figure.pixels.shape[1] > 1.3 * len(figure.pixels)
    title = escape(figure.title)
    return (
        f'<figure class="{"wide" * wide}"><figcaption>{title}</figcaption><img alt="{title}" src="{address}">'
        f"<small>{escape(figure.caption)}</small></figure>"
    )


def _table(columns: Mapping[str, Sequence[str]]) -> str:
    rows = [("th", list(columns)), *(("td", list(row)) for row in zip(*columns.values(), strict=True))]
    cells = ("".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) for tag, row in rows)
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>"


def _code(code: str) -> str:
    return f"<pre>{escape(code)}</pre>"
