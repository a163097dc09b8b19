"""What Tumble raises, and warns of. Each message names the file, the place and the cure."""


class TumbleError(Exception):
    """The base of the others."""


class InputError(TumbleError, ValueError):
    """Bad usage or input, as the command's exit status 2. Nothing was written or changed."""


class DamagedError(InputError):
    """A dataset is not as it was written."""


class RunError(TumbleError, RuntimeError):
    """The disk or the device failed, as the command's exit status 1."""


class TumbleWarning(UserWarning):
    """A clip was repaired, is in doubt or was skipped, or episodes diverged."""
