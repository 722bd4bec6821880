"""Lines from files, and sentences in one normal form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple
from unicodedata import normalize

from equiplex import storage
from equiplex.errors import InputError, first_line
from equiplex.limits import MAX_LINE_CHARACTERS

# Soft hyphens, direction marks, word joiners, byte-order marks, terminal colours: not spelling.
_INVISIBLE = re.compile(
    "[\xad\u061c\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]|\x1b\\[[0-9;]*[mK]"
)
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff]")
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")

VERSE = r"(?:(?:[1-4] ?)?[^\W\d_]+(?: [^\W\d_]+){0,2}\.?[ ._]?)?\d+[:.]\d+(?:-\d+)?[a-c]?"
"""A pattern for MAT 1:1, MAT.1.1, 1 Kings 2:3-4 or 1:1."""


class Token(NamedTuple):
    start: int
    end: int
    word: str
    """Its form or lemma."""
    kept: bool
    """False for other parts of speech than those asked for."""


class Record(NamedTuple):
    text: str
    file: str
    line: int
    document: str | None = None
    tokens: tuple[Token, ...] | None = None
    id: str | None = None
    """The name that the source gives the line: a verse, a ``sent_id``, a wide table's row."""
    left_out: str | None = None
    """Why the text is empty, as a plural to count it under: "rows of other languages"."""


@dataclass(frozen=True)
class File:
    url: str
    name: str
    """Within the corpus."""
    by_line: bool = False
    """Whether each line is known to be one sentence or verse."""
    shared: bool = False
    """Whether it is a table of several languages, and not one language's own file."""

    @property
    def base_name(self) -> str:
        """Without its folders and the suffix of compression."""
        return re.sub(r"\.(gz|bz2|xz|zst)$", "", self.name.rpartition("/")[2], flags=re.I)

    @property
    def stem_and_format(self) -> tuple[str, str]:
        stem, dot, suffix = self.base_name.rpartition(".")
        return (stem, suffix.lower()) if dot else (suffix, "")

    def version(self) -> Version:
        fs, path = storage.locate(self.url)
        return Version(File(self.url, self.name), repr(fs.info(path)))


class Version(NamedTuple):
    """A file as it is now: the key under which to remember what took a pass over it."""

    file: File
    stamp: str
    """Its size and the time of its last change, as its filesystem tells them."""


def read_lines(file: File, encoding: str) -> Iterator[str]:
    """Every line with its line break, decompressed and decoded."""
    advice = f"is not {encoding} text; name the file's encoding with --encoding"
    number = 0
    try:
        with storage.open_file(
            file.url, "rt", compression="infer", encoding=encoding, errors="surrogateescape"
        ) as stream:
            for line in iter(partial(stream.readline, MAX_LINE_CHARACTERS + 2), ""):
                number += 1
                if _NOT_TEXT.search(line):
                    raise InputError(f"{file.name}, line {number}: this {advice}")
                if len(line) > MAX_LINE_CHARACTERS + 1:
                    raise InputError(
                        f"{file.name}, line {number}: past the limit of {MAX_LINE_CHARACTERS:,} "
                        "characters; put each sentence or paragraph on a line of its own"
                    )
                yield line.removeprefix("\ufeff")
    except InputError:
        raise
    except UnicodeError as error:
        raise InputError(f"{file.name}, line {number + 1} or later: this {advice}") from error
    except Exception as error:  # each decompressor and filesystem has errors of its own
        raise InputError(f"cannot read {file.name}: {first_line(error)}") from error


def clean(text: str) -> str:
    """NFC, with single plain spaces and no invisible layout characters."""
    text = text.strip()
    if not text.isprintable():
        text = " ".join(_CONTROL.sub(" ", _INVISIBLE.sub("", text)).split())
    elif "  " in text:
        text = " ".join(text.split())
    return normalize("NFC", text)


def lower(text: str, language: str) -> str:
    if language.partition("-")[0] in ("tr", "az"):
        text = text.replace("İ", "i").replace("I", "ı")
    return normalize("NFC", text.lower())


def printable(name: str) -> str:
    """A name with its control codes spelled out, so that it is safe to show in a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in name)
