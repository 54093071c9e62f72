"""Everything in Patchscope that touches the outside: files, figures, jobs, pages and the command line."""

from patchscope.files import Picture, as_mask, read_image
from patchscope.regions import crop, mark_missing
from patchscope.samples import read_sample, sample_dictionary

__all__ = ["Picture", "as_mask", "crop", "mark_missing", "read_image", "read_sample", "sample_dictionary"]
__version__ = "0.1.0"
