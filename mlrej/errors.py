"""The one family of errors. Each message is written for the person who will read it."""

import errno


class MlrejError(Exception):
    """Something that the user can put right."""


class InputError(MlrejError, ValueError):
    """A file, an array or an option that cannot be used as it is."""


class LimitError(InputError):
    """Input past a stated limit."""


class EmptyError(InputError):
    """A file with no items in it."""


class EncodingError(InputError):
    """A file that can be read once the user says how its letters are stored."""


class EncoderError(MlrejError):
    """A pretrained encoder could not be fetched or read."""


class ProjectError(MlrejError):
    """A project cannot be opened, or cannot do what was asked in its present state."""


def explain(error: BaseException) -> str:
    """One sentence for an error of ours, of the disk or of memory."""
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Close other programs or use fewer items."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Free some space and try again."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return str(error)
