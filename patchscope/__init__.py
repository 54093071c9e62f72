"""Everything in Patchscope that touches the outside: files, figures, jobs, pages and the command line."""

from patchcore.display import RENDERERS
from patchscope.files import Picture, as_mask, read_image
from patchscope.regions import crop, mark_missing
from patchscope.samples import read_sample, sample_dictionary

__all__ = ["Picture", "as_mask", "crop", "mark_missing", "read_image", "read_sample", "sample_dictionary"]
__version__ = "0.1.0"


def _render(result: object) -> str | None:
    """How the core's results show in a notebook. The charts take half a second to import, so they wait for this."""
    from patchscope.exports.notebook import html

    return html(result)


RENDERERS.append(_render)
