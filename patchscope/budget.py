"""What one visitor may ask of a shared server. The host sets these in the environment: see docs/hosting.md."""

import os
from math import prod

from patchcore import InputError, Options

GB = 2**30
ANALYSIS_GB = float(os.environ.get("PATCHSCOPE_ANALYSIS_GB", 1))
JOB_GB = float(os.environ.get("PATCHSCOPE_JOB_GB", 4))
JOB_HOURS = float(os.environ.get("PATCHSCOPE_JOB_HOURS", 2))
JOBS_RUNNING = int(os.environ.get("PATCHSCOPE_JOBS", 2))
JOBS_WAITING = 16
IMAGES_GB = float(os.environ.get("PATCHSCOPE_IMAGES_GB", 1))
RESULTS_GB = float(os.environ.get("PATCHSCOPE_RESULTS_GB", 1))

# The patches themselves, their copy in the cache, and a surrogate's; normalising needs two more on the way.
PATCH_COPIES, NORMALIZING_COPIES = 3, 2
# A worker's peak: the interpreter and a tile, and this many float32 copies of the image.
JOB_BASE, IMAGE_COPIES = 300 * 2**20, 12


def require_analysis_fits(shape: tuple[int, ...], options: Options) -> None:
    height, width, channels = shape
    values = prod(min(options.window, -(-side // options.scale)) for side in (height, width)) * options.patch_size**2
    copies = PATCH_COPIES + NORMALIZING_COPIES * (options.normalize_mean or options.normalize_variance)
    # Edge points and corners are local maxima, so at most every other pixel is one.
    needed = 4 * values * (channels if options.color else 1) * copies / (1 if options.centers == "all" else 2)
    if needed > ANALYSIS_GB * GB:
        raise InputError(
            f"This analysis could need {needed / GB:.1f} GB, and the limit here is {ANALYSIS_GB:g} GB. "
            "Choose a smaller window or patch, or run patchscope explore on the command line."
        )


def require_job_fits(shape: tuple[int, ...]) -> None:
    needed = JOB_BASE + IMAGE_COPIES * 4 * prod(shape)
    if needed > JOB_GB * GB:
        raise InputError(
            f"This job would need {needed / GB:.1f} GB, and the limit here is {JOB_GB:g} GB. "
            "Choose a crop, or use the command line."
        )
