"""The word measures for occurrences that the caller has found."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from equiplex import storage
from equiplex.corpus.formats import tidier
from equiplex.corpus.languages import require
from equiplex.corpus.text import Record, Token
from equiplex.encoders.spans import checked_spans
from equiplex.errors import InputError
from equiplex.jobs import Language
from equiplex.plan import make_plans
from equiplex.progress import Progress
from equiplex.results.provenance import Stopwatch
from equiplex.study import Study, make_study
from equiplex.workflow import work_through


@dataclass(frozen=True)
class _Given:
    language: str
    given: list[Record]
    has_tokens: bool = True

    def fingerprint(self, study: Study) -> dict[str, str]:
        return {}  # its work folder is used once

    def records(self, study: Study) -> Iterator[Record]:
        return iter(self.given)


def measure_words(
    sentences: Sequence[str], occurrences: Iterable[tuple[str, int, int, int]], **settings: Any
) -> pa.Table:
    """The ``words`` table for (word, sentence index, start, end) occurrences.

    Words are taken as given. Thresholds, sampling and the other ``settings`` are as in ``run``;
    the sentences also stand for the language at large, so give all that you have.
    """
    fixed: dict[str, Any] = {
        "measures": "entropy",
        "segmenter": "auto",
        "executor": "local",
        "dry_run": False,
    }
    as_given: dict[str, Any] = {"case": "keep", "punctuation": "keep"}
    study = make_study(**as_given | settings | fixed)
    if len(study.languages or ()) > 1:
        raise InputError("measure_words takes one language at a time")
    tag = require(study.languages[0], "languages") if study.languages else "und"
    source = _Given(tag, _records(sentences, list(occurrences), tag, study))
    # The given occurrences are not all of a sentence's tokens.
    language = Language(replace(make_plans([source], study)[0], keep_tokens=False))
    with tempfile.TemporaryDirectory() as work:
        work_through([language], study, work, Progress(), Stopwatch())
        if language.error or not language.reduction:
            raise language.error or InputError("no word was measured")
        return storage.read_table(language.reduction.file("words"))


def _records(
    sentences: Sequence[str], occurrences: list[Any], language: str, study: Study
) -> list[Record]:
    """The sentences in normal form, with the spans moved to match."""
    if not all(
        isinstance(o, Sequence) and len(o) == 4 and isinstance(o[0], str) for o in occurrences
    ):
        raise InputError("each occurrence must be (word, sentence index, start, end)")
    spans = checked_spans(sentences, [o[1:] for o in occurrences]).tolist()
    tidy = tidier(language, study)
    texts = [tidy(text) for text in sentences]
    # Where repeats are dropped, the copy that stays has the occurrences of all.
    keys: Sequence[Any] = texts if study.repeats == "drop" else range(len(texts))
    tokens = defaultdict(set)
    for (word, *_), (index, start, end) in zip(occurrences, spans, strict=True):
        if (text := sentences[index]) != texts[index]:
            start, end = len(tidy(text[:start] + "|")) - 1, len(tidy(text[:end]))
        if start >= end:
            raise InputError(f"an occurrence of {word!r} in sentence {index} has no visible text")
        tokens[keys[index]].add(Token(start, end, word, True))
    return [
        Record(text, "", index, None, tuple(sorted(tokens[keys[index]])))
        for index, text in enumerate(texts)
    ]
