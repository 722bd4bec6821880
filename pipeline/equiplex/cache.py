"""What a machine keeps between runs, since it is slow to fetch or to make. It may be deleted."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import cast

from equiplex import storage
from equiplex.errors import StaleWorkError


def cache_folder() -> str:
    """With forward slashes on Windows too, as `storage` takes paths."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "equiplex"
    return folder.as_posix()


def kept[T](name: str, make: Callable[[], T]) -> T:
    """The JSON value that ``make`` gives, from an earlier run if one kept it under this name."""
    file = f"{cache_folder()}/{name}.arrow"
    with suppress(StaleWorkError, OSError):
        return cast(T, storage.read_facts(file))
    value = make()
    with suppress(OSError):  # without a place for the copy, the next run is only slower
        storage.write_facts(file, value)
    return value
