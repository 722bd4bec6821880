"""Group: bring each word's vectors together from all shards, with a Dask dataframe."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from equiplex import storage
from equiplex.numerics import Array
from equiplex.tasks.arrays import to_matrix
from equiplex.tasks.embed import Embed
from equiplex.tasks.task import Facts, Task

_PARTITION_OCCURRENCES = 20_000  # 120 MB of 768-d vectors and probes


@dataclass(frozen=True)
class WordVectors:
    """One sample of one word."""

    word: int
    """Its row in the sample's words."""
    retest: bool
    """Whether this is the word's second sample, which serves only to tell errors."""
    occurrences: Array
    """For a first sample, its rows in the sample's occurrences."""
    vectors: Array


@dataclass(frozen=True, eq=False)
class Group(Task):
    """Writes partitions, each of which has all the vectors of some words."""

    version = 1
    stage = "group"
    libraries = ""
    runs_on = "dask"

    embeddings: tuple[Embed, ...]

    @property
    def partitions(self) -> range:
        return range(-(-self._occurrences // _PARTITION_OCCURRENCES))

    @property
    def _occurrences(self) -> int:
        return sum(task.shard.occurrences for task in self.embeddings)

    def words(
        self, partition: int, column: str, convert: Callable[[Array], Array] = np.asarray
    ) -> list[WordVectors]:
        """The words of one partition, with their ``vector`` or one of the model's mixes.

        ``convert`` is given all the partition's vectors at once.
        """
        table = self.read(str(partition))
        labels, numbers = table["word"].to_numpy(), table["number"].to_numpy()
        vectors = convert(to_matrix(table[column]))
        found = []
        for label, start, size in zip(*np.unique(labels, True, False, True), strict=True):
            own = slice(start, start + size)
            word = int(label if label >= 0 else -1 - label)
            found.append(WordVectors(word, bool(label < 0), numbers[own], vectors[own]))
        return found

    def run(self, scheduler: Callable[..., Any] | None) -> Facts:
        """One process shuffles through its disk. Under a ``scheduler`` that would lose the rows of
        other machines, so there the shuffle is made of tasks."""
        files = [task.file("words") for task in self.embeddings if task.shard.occurrences]
        targets = [self.file(str(partition)) for partition in self.partitions]
        if len(targets) == 1:
            count = _write(pa.concat_tables(map(storage.read_table, files)), targets[0])
        else:
            count = _shuffle(files, targets, scheduler)
        if count != self._occurrences:
            raise RuntimeError(f"the shuffle gave {count:,} of {self._occurrences:,} rows")
        return {}


def _shuffle(files: list[str], targets: list[str], scheduler: Callable[..., Any] | None) -> int:
    import dask
    import dask.dataframe as dd

    with dask.config.set({"dataframe.convert-string": False}):  # it turns vectors into strings
        rows: Any = dd.from_map(
            _read_frame, files, meta=_read_frame(files[-1]).iloc[:0], enforce_metadata=False
        )
        method = "tasks" if scheduler else "disk"
        rows = rows.shuffle("word", npartitions=len(targets), shuffle_method=method)
        written = rows.map_partitions(_write_frame, tuple(targets), meta=("rows", "int64"))
        return int(written.compute(scheduler=scheduler or "synchronous").sum())


def _read_frame(file: str) -> Any:
    import pandas as pd

    def vector_type(kind: pa.DataType) -> Any:
        return pd.ArrowDtype(kind) if pa.types.is_fixed_size_list(kind) else None

    return storage.read_table(file).to_pandas(types_mapper=vector_type)


def _write_frame(rows: Any, targets: tuple[str, ...], partition_info: Any = None) -> Any:
    import pandas as pd

    table = pa.Table.from_pandas(rows, preserve_index=False)
    return pd.Series([_write(table, targets[partition_info["number"]])], name="rows")


def _write(table: pa.Table, file: str) -> int:
    storage.write_table(file, table.sort_by("number").combine_chunks())
    return len(table)
