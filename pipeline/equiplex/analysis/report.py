"""The report page."""

from collections.abc import Iterable

import pyarrow as pa

from equiplex import storage
from equiplex.results.folder import REPORT, REPORT_MARK, Results, load, publish


def report(path: storage.Location) -> str:
    """Write a result folder's `report.html`, and return where it is."""
    results = load(path)
    tags = results.languages["language"].to_pylist()
    page = render(results, (results.read("occurrences", [("language", "=", tag)]) for tag in tags))
    publish(
        results.path, results.run["run_id"], {REPORT: lambda stream: stream.write(page.encode())}
    )
    return f"{results.path}/{REPORT}"


def render(results: Results, occurrences: Iterable[pa.Table]) -> str:
    """The page. ``occurrences`` comes a language at a time, since the whole may be large."""
    return REPORT_MARK.format(results.run["run_id"])
