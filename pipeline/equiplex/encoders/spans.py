"""The check on sentences and spans that come from a user's program."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from equiplex.encoders.pieces import Indices
from equiplex.errors import InputError


def checked_spans(sentences: Sequence[str], spans: ArrayLike) -> Indices:
    """A new (n, 3) array of (sentence index, start, end), each inside its sentence."""
    if isinstance(sentences, str) or not all(isinstance(text, str) for text in sentences):
        raise InputError("sentences must be a list of strings")
    try:
        "".join(sentences).encode()
    except UnicodeEncodeError as error:
        raise InputError("a sentence holds a lone surrogate, which is not text") from error
    shape = InputError("each span must be three whole numbers: sentence index, start and end")
    try:
        rows = np.array(spans)
    except ValueError as error:
        raise shape from error
    if not rows.size:
        return np.zeros((0, 3), np.int64)
    if rows.ndim != 2 or rows.shape[1] != 3 or rows.dtype.kind not in "iu":
        raise shape
    rows = rows.astype(np.int64)
    index, start, end = rows.T
    # An index out of range meets a sentence of no length.
    lengths = np.array([*map(len, sentences), 0])[np.clip(index, -1, len(sentences))]
    if (bad := (start < 0) | (start >= end) | (end > lengths)).any():
        raise InputError(
            f"the span {tuple(rows[bad][0].tolist())} is empty or outside its sentence"
        )
    return rows
