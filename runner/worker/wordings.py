"""Why a worker refuses a wheel. The dashboard stores these."""

from runner.messages import Wording

# The dashboard reads `commit` from this message, to learn what a pull request's wheel holds.
OTHER_COMMIT = Wording(
    "wheel.other_commit", "The wheel for %(wanted)s was built from %(commit)s instead."
)
OTHER_PYTHON = Wording(
    "wheel.other_python",
    "The wheel is for Python %(wheel)s, and the worker's --python is %(host)s.",
)
OTHER_CARDS = Wording(
    "wheel.other_cards",
    "The wheel has kernels only for cards of compute capability %(wheel)s, "
    "and the worker's %(card)s has %(host)s.",
)
OTHER_PLATFORM = Wording("wheel.other_platform", "The wheel runs on %(wheel)s, not %(host)s.")
DOES_NOT_START = Wording("wheel.does_not_start", "With the wheel for %(wanted)s, %(cause)s")
NOT_PADDLE = Wording("wheel.not_paddle", "The wheel does not hold Paddle.")
TOO_LARGE = Wording("wheel.too_large", "The wheel is larger than %(gigabytes)s GB, packed or not.")
CORRUPT = Wording("wheel.corrupt", "The wheel cannot be unpacked: %(cause)s.")
NO_FILE = Wording("wheel.no_file", "There is no wheel at %(path)s.")
ANSWERED = Wording("wheel.answered", "%(address)s answered %(status)s.")
CANNOT_DOWNLOAD = Wording("wheel.cannot_download", "Cannot download %(address)s: %(cause)s")

NOT_IN_BUILD = Wording("overlay.not_in_build", "The installed build has no %(path)s.")
DOES_NOT_APPLY = Wording(
    "overlay.does_not_apply",
    "The change to %(path)s does not apply cleanly to the installed build.",
)
ALREADY_BUILT = Wording("overlay.already_built", "The installed build has this change already.")
