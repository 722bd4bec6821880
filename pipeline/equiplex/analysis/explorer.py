"""The word explorer's data: each word's sentences by cluster, within a bound on their size."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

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
    facts: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in words.select(["language", *_WORD_COLUMNS]).to_pylist():
        if row["sampled"]:
            facts[row["language"]].append(row)
    most = min(_MAX_LANGUAGE_BYTES, 3 * MAX_BYTES // max(len(facts), 1))
    found = [_listing(t, facts[t["language"][0].as_py()], most) for t in occurrences if len(t)]
    left = MAX_BYTES
    for done, listing in enumerate(sorted(found, key=lambda each: each.size)):
        listing.cut(min(most, left // (len(found) - done)))
        left -= listing.size
    return found


def _listing(table: pa.Table, words: list[dict[str, Any]], size: int) -> Listing:
    listing, rows_of = Listing(words[0]["language"], len(words)), _rows_of_words(table)
    labels = np.nan_to_num(table["cluster"].to_numpy(), nan=_UNCLUSTERED).astype(int)
    chosen = []
    rows: list[int] = []
    for word in sorted(words, key=lambda word: -word["count"]):
        if len(rows) * _BYTES_PER_OCCURRENCE > size:
            break
        own = rows_of[word["word"]]
        clusters = _clusters(own.tolist(), labels[own].tolist())
        chosen.append((word, clusters))
        rows += [row for _, _, shown in clusters for row in shown]
        listing.shortened |= len(own) > MAX_PER_WORD
    quotes = _Quotes(table, rows)
    for word, clusters in chosen:
        groups = [[label, n, [quotes.cite(row) for row in shown]] for label, n, shown in clusters]
        numbers = [short(word[column]) for column in _WORD_COLUMNS]
        listing.entries.append(to_json([numbers, groups, *quotes.take_new()]).encode())
    return listing


def _rows_of_words(table: pa.Table) -> dict[str, Any]:
    coded = table["word"].combine_chunks().dictionary_encode()
    codes = coded.indices.to_numpy()
    parts = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return dict(zip(coded.dictionary.to_pylist(), parts, strict=True))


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
