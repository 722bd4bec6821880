"""Data sets streamed through `datasets`. The sentences taken are cached on each machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from equiplex import storage
from equiplex.cache import cache_folder
from equiplex.corpus.columns import Row, corpus_columns, row_passages, wide_roles
from equiplex.corpus.passages import HEAD, Passage, to_records
from equiplex.corpus.tables import named_rows
from equiplex.corpus.tags import recognise
from equiplex.corpus.text import Record
from equiplex.errors import InputError, first_line
from equiplex.hub_timeout import limit_hub_timeout
from equiplex.study import Study

STREAM_SENTENCES = 100_000
"""Where a stream is cut if ``--max-sentences`` is not given."""
WIKIPEDIA = "wikimedia/wikipedia"

_SHUFFLED_ARTICLES = 50_000
_SETTINGS = (
    "max_sentences split_sentences text_column language_column markup hf_split case segmenter "
    "parallel"
)
_CACHED = pa.schema(
    {"text": pa.string(), "line": pa.int64()}
    | dict.fromkeys(("document", "id", "left_out"), pa.string())
)


@dataclass(frozen=True)
class Stream:
    language: str
    dataset: str
    config: str | None = None
    named: bool = False
    """Whether the configuration is named for the language, and so holds no other."""
    has_tokens: bool = False

    @property
    def name(self) -> str:
        return f"{self.dataset}:{self.config}" if self.config else self.dataset

    def fingerprint(self, study: Study) -> dict[str, str]:
        return {self.name: storage.content_hash(self._cached(study))}

    def records(self, study: Study) -> Iterator[Record]:
        for batch in storage.read_table(self._cached(study)).to_batches(4096):
            for row in batch.to_pylist():
                yield Record(file=self.name, **row)

    def _cached(self, study: Study) -> str:
        seed = study.seed if self.dataset == WIKIPEDIA else None
        file = cache_file(self.dataset, self, study.subset(_SETTINGS), seed)
        if not storage.finished(file):
            most, seen, rows = study.max_sentences or STREAM_SENTENCES, {""}, []
            with streaming(self.name):
                for record in to_records(self._passages(study), self.name, self.language, study):
                    rows.append(record._asdict())
                    seen.add(record.text)
                    if len(seen) > most:
                        break
            storage.write_table(file, pa.Table.from_pylist(rows, _CACHED))
        return file

    def _passages(self, study: Study) -> Iterator[Passage]:
        rows = dataset_rows(self.dataset, self.config, study)
        head = list(islice(rows, HEAD))
        wide = wide_roles(head, self.name)
        if wide and self.language not in wide:
            raise InputError(f"{self.name} has no language {self.language}")
        for passage in row_passages(chain(head, rows), wide.get(self.language, "text"), self.name):
            if (
                self.named
                or passage.language is None
                or recognise(passage.language) == self.language
            ):
                yield passage._replace(kind="article") if self.dataset == WIKIPEDIA else passage


def dataset_rows(dataset: str, config: str | None, study: Study) -> Iterator[Row]:
    """The rows of the study's split, with their cells by role."""
    import datasets

    splits: Any = datasets.load_dataset(dataset, config, streaming=True)
    split = study.hf_split or ("train" if len(splits) > 1 else next(iter(splits)))
    if split not in splits:
        raise InputError(f"{dataset} has the splits {', '.join(splits)}; choose with --hf-split")
    rows = splits[split]
    if dataset == WIKIPEDIA:  # its first articles are its oldest and longest
        rows = rows.reshard().shuffle(study.seed, buffer_size=_SHUFFLED_ARTICLES)
    choose = partial(corpus_columns, study=study, where=dataset)
    return named_rows(enumerate(rows, start=1), choose)


def cache_file(dataset: str, *parts: Any) -> str:
    # `datasets` prefers a local folder of the same name, and that may change.
    local = sorted((str(file), file.stat().st_mtime_ns) for file in Path(dataset).rglob("*"))
    return f"{cache_folder()}/{storage.key(dataset, local, *parts)}.arrow"


@contextmanager
def streaming(name: str) -> Iterator[None]:
    """Turns whatever goes wrong inside into a message about ``name``."""
    import datasets

    datasets.disable_progress_bars()
    limit_hub_timeout()
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # `datasets` raises its own, its HTTP client's and its readers'
        raise InputError(f"cannot load {name}: {first_line(error)}") from error
