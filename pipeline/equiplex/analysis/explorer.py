"""The word explorer's data: each word's sentences by cluster, within a bound on their size."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from equiplex.analysis.compact import short, to_json

MAX_BYTES = 13_000_000
MAX_PER_WORD = 100
_MAX_LANGUAGE_BYTES = 2_000_000
_MAX_CLUSTERS = 20  # shown of a word that has more than MAX_PER_WORD occurrences
_MAX_CHARACTERS = 1000
_BYTES_PER_OCCURRENCE = 50  # a low guess, which bounds the rows that are read
_UNCLUSTERED = -2
_WORD_COLUMNS = ("word", "count", "entropy", "clusters", "polysemy", "sampled")

Cluster = tuple[int, int, list[int]]
"""Its label, its size, and the rows that are shown."""


@dataclass
class Listing:
    """A language's words, commonest first. Each entry brings the sentences that it first uses."""

    language: str
    measured: int
    entries: list[bytes] = field(default_factory=list)
    shortened: bool = False
    """Whether some word shows only part of its occurrences."""

    @property
    def size(self) -> int:
        return sum(map(len, self.entries))

    @property
    def json(self) -> str:
        return f"[{b','.join(self.entries).decode()}]"

    def cut(self, size: int) -> None:
        ends = np.cumsum([len(entry) for entry in self.entries])
        del self.entries[np.searchsorted(ends, size, "right") :]


def listings(words: pa.Table, occurrences: Iterable[pa.Table]) -> list[Listing]:
    """``occurrences`` comes a language at a time. What small languages leave, large ones get."""
    most = min(_MAX_LANGUAGE_BYTES, 3 * MAX_BYTES // max(len(words["language"].unique()), 1))
    found = [_listing(table, words, most) for table in occurrences if len(table)]
    left = MAX_BYTES
    for done, listing in enumerate(sorted(found, key=lambda each: each.size)):
        listing.cut(min(most, left // (len(found) - done)))
        left -= listing.size
    return found


def _listing(table: pa.Table, words: pa.Table, size: int) -> Listing:
    """One language's entries, up to the first that passes ``size``."""
    tag = table["language"][0].as_py()
    words = words.filter(pc.and_(pc.equal(words["language"], tag), pc.greater(words["sampled"], 0)))
    listing = Listing(tag, len(words), shortened=pc.max(words["sampled"]).as_py() > MAX_PER_WORD)
    words = words.select(_WORD_COLUMNS).sort_by([("count", "descending")])
    most_rows = np.cumsum(np.minimum(words["sampled"].to_numpy(), MAX_PER_WORD))
    words = words[: np.searchsorted(most_rows, size / _BYTES_PER_OCCURRENCE) + 1]
    clustered = _clustered(table, words["word"])
    quotes = _Quotes(table, [row for word in clustered for _, _, shown in word for row in shown])
    for word, clusters in zip(words.to_pylist(), clustered, strict=True):
        groups = [[label, n, [quotes.cite(row) for row in shown]] for label, n, shown in clusters]
        entry = to_json([list(map(short, word.values())), groups, *quotes.take_new()]).encode()
        listing.entries.append(entry)
        if (size := size - len(entry)) < 0:
            break
    return listing


def _clustered(table: pa.Table, words: pa.ChunkedArray) -> list[list[Cluster]]:
    """The clusters of each of ``words``."""
    codes = pc.index_in(table["word"], value_set=words).fill_null(-1).to_numpy()
    labels = table["cluster"].fill_null(_UNCLUSTERED).to_numpy()
    rows = np.flatnonzero(codes >= 0)
    rows = rows[np.argsort(codes[rows], kind="stable")]
    parts = np.split(rows, np.cumsum(np.bincount(codes[rows]))[:-1])
    return [_clusters(own.tolist(), labels[own].tolist()) for own in parts]


def _clusters(rows: list[int], labels: list[int]) -> list[Cluster]:
    """Largest first, and noise last. A large word's clusters each show an equal share."""
    members = defaultdict(list)
    for row, label in zip(rows, labels, strict=True):
        members[label].append(row)
    order, share = sorted(members, key=lambda label: -len(members[label])), MAX_PER_WORD
    if len(rows) > MAX_PER_WORD:
        order = order[:_MAX_CLUSTERS]
        share //= len(order)
    order.sort(key=lambda label: label < 0)
    return [(label, len(members[label]), members[label][:share]) for label in order]


class _Quotes:
    """Numbers the sentences and files in order of first use, so that each is stored once."""

    def __init__(self, table: pa.Table, rows: list[int]) -> None:
        taken = table.select(["sentence", "start", "end", "file", "line"]).take(rows)
        columns = (column.to_pylist() for column in taken.columns)
        self.rows = dict(zip(rows, zip(*columns, strict=True), strict=True))
        self.sentences: dict[str, int] = {}
        self.files: dict[str | None, int] = {}
        self.new: tuple[list[Any], list[Any]] = ([], [])

    def cite(self, row: int) -> tuple[int, int, int]:
        """The number of its sentence, and its span there in code points."""
        text, start, end, file, line = self.rows[row]
        if len(text) > _MAX_CHARACTERS:
            text, start, end = _excerpt(text, start, end)
        if text not in self.sentences:
            if file not in self.files:
                self.files[file] = len(self.files)
                self.new[1].append(file)
            self.sentences[text] = len(self.sentences)
            self.new[0].append([text, self.files[file], line])
        return self.sentences[text], start, end

    def take_new(self) -> tuple[list[Any], list[Any]]:
        """The sentences and files first cited since the last call."""
        new, self.new = self.new, ([], [])
        return new


def _excerpt(text: str, start: int, end: int) -> tuple[str, int, int]:
    reach = _MAX_CHARACTERS // 5
    before = "…" * (start > reach) + text[max(start - reach, 0) : start]
    after = text[end : end + reach] + "…" * (end + reach < len(text))
    return before + text[start:end] + after, len(before), len(before) + end - start
