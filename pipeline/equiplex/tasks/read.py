"""Read: one language's corpus into tables, which are all that later tasks see of it."""

from array import array
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from equiplex.corpus.sources import READING_SETTINGS, Source
from equiplex.corpus.text import Record, Token
from equiplex.errors import StaleWorkError
from equiplex.numerics import Array
from equiplex.tasks.task import Facts, Task

_PART_LINES = 20_000
_TOKEN = pa.struct(
    {"start": pa.int32(), "end": pa.int32(), "word": pa.string(), "kept": pa.bool_()}
)
_LINES = pa.schema(
    {
        "text": pa.large_string(),
        "file": pa.string(),
        "line": pa.int64(),
        "document": pa.string(),
        "tokens": pa.list_(_TOKEN),
        "id": pa.string(),
    }
)
_INDEX = pa.schema(
    {"length": pa.int32()}
    | dict.fromkeys(("text", "draw", "id", "document", "tokens"), pa.uint64())
)


@dataclass(frozen=True, eq=False)
class Read(Task):
    """Writes the records in parts, each with an index by which its records are drawn.

    An index has the ``length`` of each record, and hashes of its ``text``, ``id``, ``document`` and
    ``tokens`` (0 for none). Its ``draw`` is the hash of its text too, but differs between copies
    where those are kept. Of the whole corpus, memory holds only the hashes of the texts.
    """

    version = 2
    stage = "prepare"
    settings = f"{READING_SETTINGS} seed repeats"
    libraries = "icu4py"

    language: str
    fingerprint: dict[str, str]
    """The hash of each of the source's files."""
    source: Source = field(compare=False)

    def run(self, _: None) -> Facts:
        left_out: Counter[str] = Counter()
        seen, parts, rows = _Hashes(), 0, 0
        records = self.source.records(self.work.study)
        while part := list(islice(records, _PART_LINES)):
            left_out.update(record.left_out or "blank lines" for record in part if not record.text)
            columns = dict(zip(Record._fields, zip(*part, strict=True), strict=True))
            lines = pa.table({name: columns[name] for name in _LINES.names}, _LINES)
            self.write(f"lines-{parts}", lines)
            self.write(f"index-{parts}", self._index(columns, seen))
            parts, rows = parts + 1, rows + len(part)
            del part, columns, lines  # before the next part is read
        if self.source.fingerprint(self.work.study) != self.fingerprint:
            raise StaleWorkError(f"the corpus of {self.language} changed while it was being read")
        sentences = rows - left_out.total()
        counts = {"rows": rows, "sentences": sentences, "repeats": sentences - seen.distinct()}
        return {"parts": parts, "left_out": dict(left_out)} | counts

    def _index(self, columns: Mapping[str, Sequence[Any]], seen: _Hashes) -> pa.Table:
        seed, texts = self.study.seed, columns["text"]

        def hashes(values: Sequence[str | None]) -> Array:
            if not any(values):
                return np.zeros(len(values), np.uint64)
            found = [xxh3_64_intdigest(value.encode(), seed) if value else 0 for value in values]
            return np.array(found, np.uint64)

        text = hashes(texts)
        draw, filled = text.copy(), np.flatnonzero(text)
        if self.study.repeats == "keep":
            earlier = seen.copies_before(text[filled])
            for row, copies in zip(filled[earlier > 0], earlier[earlier > 0], strict=True):
                draw[row] = xxh3_64_intdigest(f"{texts[row]}\n{copies}".encode(), seed)
        seen.add(text[filled])
        index = {
            "length": np.fromiter(map(len, texts), np.int32, len(texts)),
            "text": text,
            "draw": draw,
            "id": hashes(columns["id"]),
            "document": hashes(columns["document"]),
            "tokens": hashes([repr(tokens) if tokens else None for tokens in columns["tokens"]]),
        }
        return pa.table(index, _INDEX)

    def indexes(self) -> Iterator[tuple[Array, pa.Table]]:
        """The index of each part, after the numbers of its rows in the whole."""
        for part in range(self.facts["parts"]):
            index = self.read(f"index-{part}")
            yield part * _PART_LINES + np.arange(len(index)), index

    def index_column(self, name: str) -> Array:
        """One column of the index, for all the records."""
        column = np.zeros(self.facts["rows"], _INDEX.field(name).type.to_pandas_dtype())
        for rows, index in self.indexes():
            column[rows] = index[name].to_numpy()
        return column

    def ids(self) -> list[str] | None:
        """Each record's id, if the source gives its lines ids."""
        ids: list[str | None] = []
        for part in range(self.facts["parts"]):
            ids += self.read(f"lines-{part}")["id"].to_pylist()
            if not any(ids):
                return None
        return [name or "" for name in ids] or None

    def take(self, rows: Array, table: Literal["lines", "index"] = "lines") -> pa.Table:
        """These records, in this order. Only one part of the others is in memory at a time."""
        order = np.argsort(rows, kind="stable")
        part, within = np.divmod(rows[order], _PART_LINES)
        tables = [self.read(f"{table}-{n}").take(within[part == n]) for n in np.unique(part)]
        empty = (_LINES if table == "lines" else _INDEX).empty_table()
        return pa.concat_tables(tables or [empty]).take(np.argsort(order))


class _Hashes:
    """The hashes of the texts read so far, at eight bytes each."""

    def __init__(self) -> None:
        self.values = array("Q")

    def add(self, hashes: Array) -> None:
        self.values.frombytes(hashes.tobytes())

    def copies_before(self, hashes: Array) -> Array:
        """For each of the next hashes, how many equal ones came before it."""
        known = self._sorted("stable")  # quick where most are in order already
        order = np.argsort(hashes, kind="stable")
        new, copies = hashes[order], np.zeros(len(hashes), np.int64)
        among_known = np.searchsorted(known, new, "right") - np.searchsorted(known, new)
        copies[order] = among_known + np.arange(len(new)) - np.searchsorted(new, new)
        return copies

    def distinct(self) -> int:
        known = self._sorted("quicksort")
        return len(known) - int(np.count_nonzero(known[1:] == known[:-1]))

    def _sorted(self, kind: Literal["stable", "quicksort"]) -> Array:
        known = np.frombuffer(self.values, np.uint64)
        known.sort(kind=kind)
        return known


def as_records(lines: pa.Table) -> list[Record]:
    """Rows of ``Read.take``, with as much as segmenting them needs."""
    tokens: list[Any] = [None] * len(lines)
    if lines["tokens"].null_count < len(lines):
        lists = lines["tokens"].combine_chunks()
        fields = (column.to_pylist() for column in lists.flatten().flatten())
        every = map(Token._make, zip(*fields, strict=True))
        tokens = [tuple(islice(every, size)) for size in lists.value_lengths().to_pylist()]
    texts = lines["text"].to_pylist()
    return [Record(text, "", 0, None, own) for text, own in zip(texts, tokens, strict=True)]
