"""Users' files in, restored images out."""

from patchscope.files.limits import TooLarge
from patchscope.files.masks import as_mask
from patchscope.files.metadata import BandPositions, PixelSize
from patchscope.files.picture import Picture
from patchscope.files.reading import open_image, read_dictionary, read_image, read_upload
from patchscope.files.saving import Saved, as_saved, encode_image, encode_result, save_result, saving_notes
from patchscope.files.saving.atomic import write_atomically
from patchscope.files.saving.choosing import output_format, output_paths, result_formats, result_name, writable_formats
from patchscope.files.saving.preparing import DTYPES, Dtype
from patchscope.files.stored import StoredImage
from patchscope.files.variants import AmbiguousFile
from patchscope.files.writers import FORMATS as RESULT_FORMATS

__all__ = [
    "DTYPES",
    "RESULT_FORMATS",
    "AmbiguousFile",
    "BandPositions",
    "Dtype",
    "Picture",
    "PixelSize",
    "Saved",
    "StoredImage",
    "TooLarge",
    "as_mask",
    "as_saved",
    "encode_image",
    "encode_result",
    "open_image",
    "output_format",
    "output_paths",
    "read_dictionary",
    "read_image",
    "read_upload",
    "result_formats",
    "result_name",
    "save_result",
    "saving_notes",
    "writable_formats",
    "write_atomically",
]
