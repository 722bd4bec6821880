"""Files at any path or fsspec URL, which appear whole or not at all."""

import io
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash
from fsspec.implementations.local import LocalFileSystem

from equiplex.errors import InputError, StaleWorkError, first_line

Location = str | os.PathLike[str]

_CHECKSUM_BYTES = 16


def locate(url: Location) -> tuple[Any, str]:
    """The filesystem of ``url`` and its path there. Other machines write too: cache no listing."""
    try:
        fs, path = fsspec.url_to_fs(os.fspath(url), use_listings_cache=False)
    except (ValueError, ImportError, TypeError) as error:
        raise InputError(f"cannot open {url}: {first_line(error)}") from error
    return fs, path


def is_local(url: Location) -> bool:
    return isinstance(locate(url)[0], LocalFileSystem)


def absolute(url: Location) -> str:
    """``url`` in a form that means the same in every process."""
    return (locate(url)[1] if is_local(url) else os.fspath(url)).rstrip("/")


def open_file(url: str, mode: str = "rb", **options: Any) -> IO[Any]:
    """Open exactly this file: brackets and stars in its name are no pattern."""
    fs, path = locate(url)
    stream: IO[Any] = fs.open(path, mode, **options)
    return stream


def exists(url: str) -> bool:
    fs, path = locate(url)
    return bool(fs.exists(path))


def remove(url: str) -> None:
    fs, path = locate(url)
    with suppress(FileNotFoundError):
        fs.rm_file(path)


def make_folder(url: str) -> None:
    if is_local(url):  # an object store has no folders, and would make a bucket
        fs, path = locate(url)
        fs.makedirs(path, exist_ok=True)


def move(source: str, target: str) -> None:
    fs, path = locate(source)
    if is_local(source):
        os.replace(path, locate(target)[1])  # noqa: PTH105
    else:
        fs.cp_file(path, locate(target)[1])
        fs.rm_file(path)


def copy(source: str, target: str) -> None:
    with open_file(source) as original, atomic(target) as stream:
        shutil.copyfileobj(original, stream)


def scratch_name(url: str) -> str:
    return f"{url}.{uuid.uuid4().hex}.tmp"


@contextmanager
def atomic(url: str) -> Iterator[IO[bytes]]:
    make_folder(url.rpartition("/")[0])
    partial = scratch_name(url)
    try:
        with open_file(partial, "wb") as stream:
            yield stream
        move(partial, url)
    except BaseException:
        remove(partial)
        raise


def require_writable(folder: str, what: str) -> None:
    probe = scratch_name(f"{folder}/probe")
    try:
        write_facts(probe, None)
        remove(probe)
    except Exception as error:  # each filesystem has errors of its own
        raise InputError(f"cannot write to {what}: {first_line(error)}") from error


def key(*parts: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, sort_keys=True, default=repr).encode())[:24]


def content_hash(url: str) -> str:
    digest = xxhash.xxh3_128()
    with open_file(url) as stream:
        while chunk := stream.read(1 << 22):
            digest.update(chunk)
    return digest.hexdigest()


class _Checksummed(io.RawIOBase):
    """Passes what is written on to ``stream``, and hashes it."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.hash = stream, xxhash.xxh3_128()

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        self.hash.update(content)
        return self.stream.write(memoryview(content))


def write_table(url: str, table: pa.Table) -> None:
    """A work file: Arrow's file format, and then a checksum of it."""
    with atomic(url) as stream:
        sink = _Checksummed(stream)
        with pa.ipc.new_file(pa.PythonFile(sink, "w"), table.schema) as writer:
            writer.write_table(table)
        stream.write(sink.hash.digest())


def read_table(url: str) -> pa.Table:
    """A work file, unless any byte of it differs from what was written."""
    try:
        with open_file(url) as stream:
            stored = memoryview(stream.read())
    except FileNotFoundError as error:
        raise StaleWorkError(f"the work file {url} is missing", url) from error
    content, checksum = stored[:-_CHECKSUM_BYTES], stored[-_CHECKSUM_BYTES:]
    if xxhash.xxh3_128_digest(content) != checksum:
        raise StaleWorkError(f"the work file {url} is damaged", url)
    return pa.ipc.open_file(pa.py_buffer(content)).read_all()


def finished(url: str) -> bool:
    """Whether this work file is there and whole."""
    try:
        read_table(url)
    except StaleWorkError:
        return False
    return True


def open_parquet(stream: IO[bytes]) -> pq.ParquetFile:
    """Read it with ``use_threads=False``: an Arrow thread that still holds a Python file when the
    interpreter exits aborts the process. ``pq.read_table`` always uses such threads."""
    return pq.ParquetFile(stream, pre_buffer=False)


def write_facts(url: str, facts: Any) -> None:
    """Store a JSON value as a work file."""
    write_table(url, pa.table({"json": pa.array([json.dumps(facts, allow_nan=False)])}))


def read_facts(url: str) -> Any:
    return json.loads(read_table(url)["json"][0].as_py())
