"""The result folder: read it, and replace its files all together."""

import json
import random
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from equiplex import storage
from equiplex.errors import InputError, first_line
from equiplex.results.migrations import (
    FORMAT_1_TABLES,
    migrate_run,
    migrate_table,
    table_new_in_format_2,
)
from equiplex.results.schemas import SCHEMAS

if TYPE_CHECKING:
    from equiplex.analysis.figures import Figure

WORK = "equiplex-work"
REPORT, RUN = "report.html", "run.json"
FILES = (*(f"{name}.parquet" for name in SCHEMAS), REPORT, RUN)

_RUN_KEY = b"equiplex_run"
REPORT_MARK = "<!doctype html>\n<!-- equiplex run {} -->\n"

Writer = Callable[[IO[bytes]], Any]


class Results:
    """One run's tables, each a ``pyarrow.Table`` read when first used; ``run`` is `run.json`."""

    languages: pa.Table
    estimates: pa.Table
    reasons: pa.Table
    words: pa.Table
    occurrences: pa.Table
    ranks: pa.Table
    top_words: pa.Table
    splits: pa.Table
    comparisons: pa.Table
    spreads: pa.Table
    confounds: pa.Table
    tradeoffs: pa.Table
    agreement: pa.Table
    pivots: pa.Table
    curves: pa.Table
    dimensions: pa.Table
    scales: pa.Table

    def __init__(self, path: str, run: dict[str, Any], **tables: pa.Table) -> None:
        self.path, self.run = path, run
        vars(self).update(tables)

    def __getattr__(self, name: str) -> pa.Table:
        if name not in SCHEMAS:
            raise AttributeError(name)
        return vars(self).setdefault(name, self.read(name))

    def __repr__(self) -> str:
        return f"<equiplex results of {len(self.languages)} languages in {self.path}>"

    def _repr_html_(self) -> str:
        from equiplex.analysis.notebook import small_table

        return small_table(self)

    def plot(self, name: str | None = None, highlight: str | Sequence[str] = ()) -> "Figure":
        """One of the report's figures, which a notebook draws and ``save`` writes.

        Args:
            name: a measure, for its ranking; ``A-B`` for one measure against another;
                ``pairs-MEASURE``, ``models-MEASURE``, ``all-MEASURE``, ``frequency``, ``curves``
                or ``scales-1``. Without it, the ranking that the report opens with.
            highlight: the tags or names of the languages to pick out.

        Example:
            >>> results.plot("polysemy", highlight=["en", "fi"]).save("polysemy.pdf")
        """
        from equiplex.analysis.notebook import plot

        return plot(self, name, highlight)

    def read(self, name: str, language: str | None = None) -> pa.Table:
        """A table from its file, perhaps only the rows of one language."""
        is_new = self.run["format_version"] == 1 and name not in FORMAT_1_TABLES
        if is_new and run_id_of(self.path, f"{name}.parquet") != self.run["run_id"]:
            return table_new_in_format_2(name, self.run, self.languages)
        with self._opened(name) as parquet:
            return migrate_table(name, _read_rows(parquet, language))

    def parts(self, name: str) -> Iterator[pa.Table]:
        """A table in the parts that it was written in, so that it need not fit in memory."""
        with self._opened(name) as parquet:
            for group in range(parquet.num_row_groups):
                yield migrate_table(name, parquet.read_row_group(group, use_threads=False))

    @contextmanager
    def _opened(self, name: str) -> Iterator[pq.ParquetFile]:
        file, run_id = f"{self.path}/{name}.parquet", self.run["run_id"].encode()
        try:
            with storage.open_file(file) as stream:
                parquet = storage.open_parquet(stream)
                if (parquet.schema_arrow.metadata or {}).get(_RUN_KEY) != run_id:
                    raise InputError(
                        f"{file} is not from the same run as {RUN}; load or run it again"
                    )
                yield parquet
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"cannot read {file}: {first_line(error)}") from error


def _read_rows(parquet: pq.ParquetFile, language: str | None) -> pa.Table:
    if language is None:
        return parquet.read(use_threads=False)
    column = parquet.schema.names.index("language")
    groups = [
        index
        for index in range(parquet.num_row_groups)
        if not (span := parquet.metadata.row_group(index).column(column).statistics)
        or span.min <= language <= span.max
    ]
    table = parquet.read_row_groups(groups, use_threads=False)
    return table.filter(pc.equal(table["language"], language))


def load(path: storage.Location) -> Results:
    """The results that a run has stored, in this release or an earlier one.

    Args:
        path: the folder or URL that the run had as ``out``.

    Returns:
        An object with each table (a ``pyarrow.Table``) as an attribute.
        Its ``run`` is ``run.json``.

    Example:
        >>> load("results/ntrex").languages.to_pandas()[["language", "polysemy"]]
    """
    folder = storage.absolute(path)
    try:
        with storage.open_file(f"{folder}/{RUN}") as stream:
            run = migrate_run(json.load(stream))
    except InputError as error:
        raise InputError(f"cannot open {path}: {error}") from error
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a result folder: it has no readable {RUN}") from error
    results = Results(folder, run)
    # All but the one large table now, so that a later run in the folder cannot change them.
    vars(results).update({name: results.read(name) for name in SCHEMAS if name != "occurrences"})
    return results


def require_own(folder: str, names: Iterable[str] = FILES) -> None:
    """Refuse a folder where a result would replace a file that equiplex did not write."""
    for name in names:
        if storage.exists(f"{folder}/{name}") and run_id_of(folder, name) is None:
            raise InputError(
                f"{folder}/{name} was not written by equiplex, or is damaged, and would be "
                "replaced; move it away or choose another --out"
            )


def table_writer(name: str, parts: Callable[[], Iterable[pa.Table]], run_id: str) -> Writer:
    def write(stream: IO[bytes]) -> None:
        schema = SCHEMAS[name].with_metadata({_RUN_KEY: run_id})
        with pq.ParquetWriter(stream, schema, compression="zstd") as writer:
            for part in parts():
                writer.write_table(part)

    return write


def publish(folder: str, run_id: str, writers: Mapping[str, Writer]) -> None:
    """Write the files aside, then move them in; a failure on the way replaces nothing.

    Not every filesystem has locks. So a run that finds its files mixed with another's moves in
    all of its own again, and whoever writes last leaves a whole set.
    """
    while True:
        aside = {name: storage.scratch_name(f"{folder}/{WORK}/{name}") for name in writers}
        storage.make_folder(f"{folder}/{WORK}")
        try:
            for name, write in writers.items():
                with storage.open_file(aside[name], "wb") as stream:
                    write(stream)
            require_own(folder, writers)
            for name in writers:
                storage.move(aside[name], f"{folder}/{name}")
        finally:
            for file in aside.values():
                storage.remove(file)
        present = {run_id_of(folder, name) for name in writers}
        if present == {run_id} or run_id not in present:
            return
        time.sleep(random.uniform(0, 2))


def run_id_of(folder: str, name: str) -> str | None:
    """The id of the run that wrote a file, if one did."""
    try:
        with storage.open_file(f"{folder}/{name}") as stream:
            if name == RUN:
                run = json.load(stream)
                return str(run["run_id"]) if "equiplex" in run["versions"] else None
            if name == REPORT:
                before, after = REPORT_MARK.encode().split(b"{}")
                head = stream.read(200)
                return (
                    head[len(before) : head.index(after)].decode()
                    if head.startswith(before)
                    else None
                )
            return str(pq.read_schema(stream).metadata[_RUN_KEY].decode())
    except OSError, ValueError, KeyError, TypeError, pa.ArrowException:
        return None
