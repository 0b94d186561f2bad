"""The one family of errors. Each message is written for the person who will read it."""


class MlrejError(Exception):
    """Something that the user can put right."""


class InputError(MlrejError, ValueError):
    """A file, an array or an option that cannot be used as it is."""


class LimitError(InputError):
    """Input past a stated limit."""


class EncoderError(MlrejError):
    """A pretrained encoder could not be fetched or read."""


class ProjectError(MlrejError):
    """A project cannot be opened, or cannot do what was asked in its present state."""
