"""Rows of CSV, TSV, JSON Lines and Parquet files, with columns found by name."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import pyarrow as pa

from equiplex import storage
from equiplex.corpus.text import File, clean, read_lines
from equiplex.errors import InputError, first_line
from equiplex.limits import MAX_LINE_CHARACTERS

TABLE_FORMATS = ("csv", "tsv", "jsonl", "ndjson", "parquet")
Roles = Mapping[str, Sequence[str]]
"""For each role, the names that its column may have. The first role is required."""
Rows = Iterator[tuple[int, dict[str, Any]]]

_HEADER_LINES = 30


class NoSuchColumnError(InputError):
    """The table lacks the required column."""


def read_rows(file: File, roles: Roles, encoding: str) -> Rows:
    """Each row's line (in Parquet, its row from 1) and the values of the roles present."""
    match file.stem_and_format[1]:
        case "parquet":
            return _parquet(file, roles)
        case "jsonl" | "ndjson":
            return _json_lines(file, roles, encoding)
    return _delimited(file, roles, encoding)


def find_columns(header: Iterable[str], roles: Roles, where: str) -> dict[str, int]:
    """The index of each role's column, whatever the case of the header."""
    names = [_plain(name) for name in header]
    columns = {}
    for order, (role, spellings) in enumerate(roles.items()):
        found = [index for index, name in enumerate(names) if name in map(_plain, spellings)]
        if not found and not order:
            raise NoSuchColumnError(
                f"{where} has no column named {' or '.join(spellings)}"
                + ("; name it with --text-column" if role == "text" else "")
            )
        if len(found) > 1 and role != "document":
            both = " and ".join(names[index] for index in found)
            advice = f"; choose with --{role}-column" if "text" in roles else ""
            raise InputError(f"{where} is ambiguous: {both} could each be the {role}{advice}")
        if found:
            columns[role] = found[0]
    return columns


def _plain(name: str) -> str:
    return clean(name).casefold().replace(" ", "_")


def _parquet(file: File, roles: Roles) -> Rows:
    try:
        with storage.open_file(file.url) as stream:
            table = storage.open_parquet(stream)
            header = table.schema_arrow.names
            names = {role: header[i] for role, i in find_columns(header, roles, file.name).items()}
            columns = list(dict.fromkeys(names.values()))
            batches = table.iter_batches(4096, columns=columns, use_threads=False)
            for number, row in enumerate((r for b in batches for r in b.to_pylist()), start=1):
                yield number, {role: row[name] for role, name in names.items()}
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"cannot read {file.name} as Parquet: {first_line(error)}") from error


def _json_lines(file: File, roles: Roles, encoding: str) -> Rows:
    layouts: dict[tuple[str, ...], dict[str, int]] = {}
    for number, line in enumerate(read_lines(file, encoding), start=1):
        if not line.strip():
            continue
        try:
            row = json.loads(line.strip())
            keys, values = tuple(row.keys()), list(row.values())
        except (ValueError, AttributeError) as error:
            raise InputError(f"{file.name}, line {number}: not a JSON object") from error
        if keys not in layouts:
            layouts[keys] = find_columns(keys, roles, f"{file.name}, line {number},")
        yield number, {role: values[index] for role, index in layouts[keys].items()}


def _delimited(file: File, roles: Roles, encoding: str) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    top, delimiter, header = _find_header(file, roles, encoding)
    columns = find_columns(header, roles, file.name)
    lines = list(islice(read_lines(file, encoding), top, None))
    # A lone column has no separator, so a comma in it is text.
    delimiter = delimiter if len(header) > 1 else "\x1f"
    quoted = delimiter in ",;" or _is_quoted(lines, delimiter)
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(
        _trimmed(lines), delimiter=delimiter, strict=True, quoting=quoting, skipinitialspace=True
    )
    number = top + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise csv.Error(f"more cells than the header; quote text that holds {delimiter!r}")
            cells += [""] * (len(header) - len(cells))
            if cells != header:
                yield number, {role: cells[index] for role, index in columns.items()}
            number = top + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{file.name}, line {number}: {error}") from error


def _trimmed(lines: Iterable[str]) -> Iterator[str]:
    """A space after a closing quote would be an error."""
    return (line.rstrip("\n \xa0") + "\n" for line in lines)


def _find_header(file: File, roles: Roles, encoding: str) -> tuple[int, str, list[str]]:
    """The header's line, delimiter and cells. Titles may stand above it."""
    required = [_plain(name) for name in next(iter(roles.values()))]
    candidates = []
    for number, line in enumerate(islice(read_lines(file, encoding), _HEADER_LINES), start=1):
        for delimiter in "\t,;":
            cells = next(csv.reader(_trimmed([line]), delimiter=delimiter, skipinitialspace=True))
            if any(_plain(cell) in required for cell in cells):
                roles_named = sum(
                    any(_plain(cell) in map(_plain, names) for cell in cells)
                    for names in roles.values()
                )
                candidates.append(((-roles_named, number, -len(cells)), (number, delimiter, cells)))
    return min(candidates)[1] if candidates else (0, ",", [])


def _is_quoted(lines: list[str], delimiter: str) -> bool:
    """Spreadsheets quote cells of TSV as of CSV; other programs leave quotation marks as text."""
    doubled = any('""' in line for line in lines)
    try:
        return not any(
            ('"' in cell and not doubled) or ("\n" in cell and delimiter in cell)
            for cells in csv.reader(_trimmed(lines), delimiter=delimiter, strict=True)
            for cell in cells
        )
    except csv.Error:
        return False
