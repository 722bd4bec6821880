"""Loading a model's files without a library's chatter or its tracebacks."""

from collections.abc import Iterator
from contextlib import contextmanager

from equiplex.errors import InputError, first_line


@contextmanager
def loading(what: str) -> Iterator[None]:
    """Turn whatever a library raises into one line about ``what``."""
    try:
        yield
    except MemoryError, InputError:
        raise
    except Exception as error:
        raise InputError(f"cannot load {what}: {first_line(error)}") from error


@contextmanager
def quiet_transformers() -> Iterator[None]:
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
