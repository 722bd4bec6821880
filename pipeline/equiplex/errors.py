"""The errors that users are meant to read."""


class InputError(ValueError):
    """A corpus, model, setting or array that cannot be used. The message is one line."""


class NotEstimableError(InputError):
    """The data are valid but do not determine the measure. Tables hold null and this reason."""


def first_line(error: BaseException) -> str:
    """What a library's error says, short enough for a one-line message."""
    lines = str(error).strip().splitlines()
    return lines[0] if lines else type(error).__name__
