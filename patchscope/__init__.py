"""Everything in Patchscope that touches the outside: files, figures, jobs, pages and the command line."""

from patchcore.display import RENDERERS
from patchscope import cluster as cluster
from patchscope.files import Picture, as_mask, as_saved, read_image, save_result
from patchscope.marking import crop, mark_missing, mask_for
from patchscope.measurements import linear_picture, read_measurements
from patchscope.samples import read_sample, sample_dictionary

__all__ = [
    "Picture",
    "as_mask",
    "as_saved",
    "crop",
    "linear_picture",
    "mark_missing",
    "mask_for",
    "read_image",
    "read_measurements",
    "read_sample",
    "sample_dictionary",
    "save_result",
]
__version__ = "0.1.0"


def _render(result: object) -> str | None:
    """How the core's results show in a notebook. The charts take half a second to import, so they wait for this."""
    from patchscope.exports.notebook import html

    return html(result)


RENDERERS.append(_render)
