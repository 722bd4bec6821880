"""Sentences as a model cuts them, and where each piece sits in the windows that the model reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Pieces:
    """One sentence, without control tokens."""

    ids: Sequence[Any]
    spans: Sequence[tuple[int, int]]
    """Characters; empty for a piece that holds none, such as a lone word-start mark."""
    unknown: Sequence[bool]


@dataclass(frozen=True)
class Picks:
    """Which token positions are averaged into which output rows."""

    rows: Indices
    positions: Indices

    def counts(self, rows: int) -> Indices:
        return np.bincount(self.rows, minlength=rows)

    def of_rows(self, marked: NDArray[np.bool_]) -> Picks:
        """The picks of the ``marked`` rows alone, which are numbered anew."""
        kept = marked[self.rows]
        return Picks(np.cumsum(marked)[self.rows[kept]] - 1, self.positions[kept])


class Layout:
    """Every window of some sentences, longest first, laid end to end.

    A sentence longer than the model's window is read in windows that overlap by half. Each of its
    pieces is taken from the window where it has the most context on both sides.
    """

    def __init__(
        self, sentences: Sequence[Pieces], prefix: list[Any], suffix: list[Any], window: int
    ) -> None:
        room = window - len(prefix) - len(suffix)
        windows, owned = [], []  # owned: the range of its window that stands for the sentence
        for sentence in sentences:
            n = len(sentence.ids)
            starts = [*range(0, n - room, max(room // 2, 1)), max(n - room, 0)]
            seams = [len(prefix) + (a + b + room) // 2 for a, b in pairwise(starts)]
            bounds = [0, *seams, len(prefix) + n + len(suffix)]
            for index, start in enumerate(starts):
                windows.append([*prefix, *sentence.ids[start : start + room], *suffix])
                owned.append((bounds[index] - start, bounds[index + 1] - start))
        lengths = np.array([len(ids) for ids in windows], np.int64)
        order = np.argsort(-lengths, kind="stable")
        self.windows = [windows[index] for index in order]
        self.offsets = np.concatenate([[0], np.cumsum(lengths[order])])
        base = self.offsets[np.argsort(order)]
        low, high = np.array(owned, np.int64).reshape(-1, 2).T
        self._positions = _ranges(base + low, base + high)

        sizes = np.array([len(sentence.ids) for sentence in sentences], np.int64)
        self._bounds = np.concatenate([[0], np.cumsum(sizes + len(prefix) + len(suffix))])
        first = self._bounds[:-1] + len(prefix)
        spans = np.fromiter(
            chain.from_iterable(span for s in sentences for span in s.spans), np.int64
        ).reshape(-1, 2)
        holds = spans[:, 0] < spans[:, 1]
        self.pieces = Picks(
            np.repeat(np.arange(len(sentences)), sizes)[holds],
            self._positions[_ranges(first, first + sizes)][holds],
        )
        """The pieces that hold characters, by sentence."""
        self._spans = spans[holds] + (self.pieces.rows[:, None] << 32)
        self.unknown = np.zeros(self.offsets[-1], bool)
        """For each position, whether its piece is unknown to the model."""
        unknown = np.fromiter(chain.from_iterable(s.unknown for s in sentences), bool)
        self.unknown[self.pieces.positions] = unknown[holds]

    def sentences(self, pooling: str, skipped: int = 0) -> Picks:
        """The first token, the last, or (for ``mean``) all, after the ``skipped`` first ones."""
        start, stop = self._bounds[:-1] + skipped, self._bounds[1:]
        if pooling != "mean":
            start, stop = (start, start + 1) if pooling == "cls" else (stop - 1, stop)
        rows = np.repeat(np.arange(len(start)), stop - start)
        return Picks(rows, self._positions[_ranges(start, stop)])

    def words(self, spans: Indices) -> Picks:
        """For (sentence, start, end) rows, the pieces that hold the span's characters."""
        sentence, start, end = spans.T
        first = np.searchsorted(self._spans[:, 1], (sentence << 32) + start, side="right")
        stop = np.maximum(first, np.searchsorted(self._spans[:, 0], (sentence << 32) + end))
        rows = np.repeat(np.arange(len(spans)), stop - first)
        positions = self.pieces.positions[_ranges(first, stop)]
        # Where the tokenizer deleted every character, the token next to the gap stands in.
        bare = np.flatnonzero(first == stop)
        low, high = (np.searchsorted(self.pieces.rows, sentence[bare] + k) for k in (0, 1))
        stand_ins = self._positions[self._bounds[sentence[bare]]]
        beside = np.clip(first[bare], low, high - 1)
        stand_ins[low < high] = self.pieces.positions[beside[low < high]]
        return Picks(np.concatenate([rows, bare]), np.concatenate([positions, stand_ins]))


def _ranges(starts: Indices, stops: Indices) -> Indices:
    """The ranges from each start to its stop, joined."""
    sizes = stops - starts
    joined: Indices = np.arange(sizes.sum()) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes)
    return joined
