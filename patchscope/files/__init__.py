"""Users' files in, restored images out."""

from patchscope.files.masks import as_mask
from patchscope.files.picture import Picture
from patchscope.files.reading import read_dictionary, read_image, read_upload
from patchscope.files.variants import AmbiguousFile
from patchscope.files.writing import encode_image, output_format, writable_formats, write_atomically

__all__ = [
    "AmbiguousFile",
    "Picture",
    "as_mask",
    "encode_image",
    "output_format",
    "read_dictionary",
    "read_image",
    "read_upload",
    "writable_formats",
    "write_atomically",
]
