"""The one large table, read in parts."""

from collections.abc import Iterator

import pyarrow as pa

from equiplex.results.folder import Results


def by_language(results: Results) -> Iterator[pa.Table]:
    for tag in results.languages["language"].to_pylist():
        yield results.read("occurrences", tag)
