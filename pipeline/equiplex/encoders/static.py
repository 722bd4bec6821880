"""Sentence representations without a neural model: bags of words, and means of word vectors."""

import gzip
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Sequence
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import fsspec
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from equiplex.cache import cache_folder
from equiplex.errors import InputError, first_line

_GENSIM_URL = "https://github.com/RaRe-Technologies/gensim-data/releases/download/{0}/{0}.gz"


def bag_of_words(sentences: Iterable[Sequence[str]]) -> tuple[sparse.csr_array, list[str]]:
    """The (sentences, words) counts, and the word of each column."""
    columns: dict[str, int] = {}
    indices: list[int] = []
    bounds = [0]
    for words in sentences:
        indices += [columns.setdefault(word, len(columns)) for word in words]
        bounds.append(len(indices))
    shape = (len(bounds) - 1, max(len(columns), 1))
    counts = sparse.csr_array((np.ones(len(indices)), np.array(indices, int), bounds), shape)
    counts.sum_duplicates()
    return counts, list(columns)


def mean_vectors(sentences: Iterable[Sequence[str]], file: str) -> tuple[NDArray[Any], float]:
    """The mean vector of each sentence that has a known word, and the share of unknown tokens.

    A word is looked up as written, then in lower case.
    """
    counts, words = bag_of_words(sentences)
    vectors, width = read_vectors(file, {*words, *(word.lower() for word in words)})
    table, known = np.zeros((counts.shape[1], width)), np.zeros(counts.shape[1])
    for column, word in enumerate(words):
        if (vector := vectors.get(word, vectors.get(word.lower()))) is not None:
            table[column], known[column] = vector, 1
    found = counts @ known
    means = (counts @ table)[found > 0] / found[found > 0, None]
    # float32 merges the means that differ only by rounding, such as those of "a b" and "a a b b".
    return means.astype(np.float32), 1 - found.sum() / max(counts.sum(), 1)


def read_vectors(
    file: str, wanted: set[str], *, lines: int | None = None
) -> tuple[dict[str, NDArray[Any]], int]:
    """The ``wanted`` vectors of a GloVe or word2vec text file, and their width."""
    vectors: dict[str, NDArray[Any]] = {}
    width = number = entries = promised = 0
    try:
        with fsspec.open(
            file, "rt", compression="infer", encoding="utf-8-sig", expand=False
        ) as stream:
            for number, line in enumerate(stream, start=1):
                if not (line := line.rstrip(" \r\n").replace("\t", " ")):
                    continue
                if not width:
                    head = line.split(" ")
                    if len(head) == 2 and all(field.isdigit() for field in head):
                        promised, width = map(int, head)
                        continue
                    width = len(head) - 1
                if not width or line.count(" ") < width:
                    raise ValueError(f"expected a word and {width or 'some'} numbers")
                entries += 1
                if entries == 1 or line[: line.index(" ")] in wanted:
                    word, *numbers = line.rsplit(" ", width)
                    vector = np.array(numbers, dtype=np.float64)
                    if not np.isfinite(vector).all():
                        raise ValueError("it holds NaN or infinity")
                    vectors.setdefault(word, vector)
                if number == lines:
                    return vectors, width
    except FileNotFoundError as error:
        raise InputError(f"the vector file {file} does not exist") from error
    except Exception as error:  # each decompressor has errors of its own
        raise InputError(
            f"{file} is damaged or not in GloVe or word2vec text format (line {max(number, 1)}): "
            f"{first_line(error)}"
        ) from error
    if entries < max(promised, 1):
        raise InputError(f"{file} is cut short: it has {entries:,} vectors of {promised or 'any'}")
    return vectors, width


def gensim_file(name: str) -> str:
    """Vectors by their gensim name: gensim's own copy if it has one, else a download of ours.

    Nothing is written to gensim's folder, because gensim expects its own loader beside each file.
    """
    theirs = Path(
        os.environ.get("GENSIM_DATA_DIR", "~/gensim-data"), name, f"{name}.gz"
    ).expanduser()
    if theirs.exists():
        return str(theirs)
    file = Path(cache_folder(), "vectors", f"{name}.gz")
    if not file.exists():
        try:
            _download_whole(_GENSIM_URL.format(name), file)
        except (OSError, EOFError, HTTPException, zlib.error) as error:
            raise InputError(
                f"{theirs} is missing and could not be downloaded ({first_line(error)}); "
                "try again, or give a local copy as glove:FILE"
            ) from error
    return str(file)


def _download_whole(url: str, file: Path) -> None:
    """The file appears only after gzip's checksum has shown that nothing was cut off."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        partial = Path(scratch, file.name)
        with urlopen(url, timeout=30) as source, partial.open("wb") as target:
            shutil.copyfileobj(source, target)
        with gzip.open(partial) as unpacked:
            if not unpacked.seek(0, os.SEEK_END):
                raise EOFError("the download is empty")
        partial.replace(file)
