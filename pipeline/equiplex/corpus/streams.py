"""Named corpora, streamed through `datasets`. The sentences taken are cached on each machine."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import langcodes
import pyarrow as pa

from equiplex import storage
from equiplex.corpus import languages
from equiplex.corpus.formats import column_roles, sentences_of, tidier
from equiplex.corpus.tables import find_columns
from equiplex.corpus.text import Record, clean
from equiplex.errors import InputError, first_line
from equiplex.study import Study

STREAM_SENTENCES = 100_000
"""Where a stream is cut if ``--max-sentences`` is not given."""

_WIKIPEDIA, _DUMP = "wikimedia/wikipedia", "20231101"
_NTREX_URL = "https://raw.githubusercontent.com/MicrosoftTranslator/NTREX/8561f6a622"
_NTREX_CODES = {
    **{"ar": "arb", "az": "aze-Latn", "ckb": "ckb-Arab", "sd": "snd-Arab", "sn": "sna-Latn"},
    **{"sr": "srp-Cyrl", "sr-Cyrl": "srp-Cyrl", "sr-Latn": "srp-Latn", "tg": "tgk-Cyrl"},
    **{"zh": "zho-CN"},
}


@dataclass(frozen=True)
class Stream:
    language: str
    dataset: str
    config: str | None = None
    file: str | None = None
    """The URL of a text file to read in place of a dataset on the hub."""
    documents: str | None = None
    """The URL of a file that names each line's document."""
    paragraphs: bool = False
    has_tokens: bool = False

    @property
    def name(self) -> str:
        if self.file:
            return self.file.rpartition("/")[2]
        return f"{self.dataset}:{self.config}" if self.config else self.dataset

    def fingerprint(self, study: Study) -> dict[str, str]:
        return {self.name: storage.content_hash(self._cached(study))}

    def records(self, study: Study) -> Iterator[Record]:
        tidy, name = tidier(self.language, study), self.name
        for batch in storage.read_table(self._cached(study)).to_batches(4096):
            for row in batch.to_pylist():
                yield Record(tidy(row["text"]), name, row["line"], row["document"])

    def _cached(self, study: Study) -> str:
        settings = study.subset("max_sentences split_sentences text_column language_column")
        file = _cache_file(self.dataset, self, settings)
        if not storage.finished(file):
            most, seen, rows = study.max_sentences or STREAM_SENTENCES, set(), []
            with _streaming(self.name):
                for row in self._sentences(study):
                    rows.append(row)
                    seen.add(row["text"])
                    if len(seen) - ("" in seen) == most:
                        break
            schema = pa.schema({"text": pa.string(), "line": pa.int64(), "document": pa.string()})
            storage.write_table(file, pa.Table.from_pylist(rows, schema))
        return file

    def _sentences(self, study: Study) -> Iterator[dict[str, Any]]:
        listed = _text_rows(self.documents) if self.documents else []
        documents = [row["text"].strip() for row in listed]
        columns: dict[str, int] = {}
        for number, row in enumerate(_text_rows(self.file) if self.file else self._rows(), start=1):
            columns = columns or find_columns(row, column_roles(study), self.name)
            cells = list(row.values())
            value = {role: cells[index] for role, index in columns.items()}
            mixed = "language" in value and not self.config
            if mixed and languages.recognise(str(value["language"])) != self.language:
                continue
            document = documents[number - 1] if documents else value.get("document")
            for line in (value["text"] or "").split("\n"):
                for text in sentences_of(
                    line, self.language, self.paragraphs or study.split_sentences
                ):
                    yield {
                        "text": clean(text),
                        "line": number,
                        "document": None if document is None else str(document),
                    }

    def _rows(self) -> Any:
        import datasets

        splits = datasets.load_dataset(self.dataset, self.config, streaming=True)
        if "train" not in splits and len(splits) > 1:
            raise InputError(f"{self.name} is ambiguous: it has {', '.join(splits)} but no train")
        return splits["train" if "train" in splits else next(iter(splits))]


def find_streams(
    name: str, wanted: Sequence[str], study: Study
) -> tuple[dict[str, Stream], list[str]]:
    tags = wanted or languages.STUDIED
    if name == "ntrex":
        return {tag: _ntrex(tag) for tag in tags}, []
    if name == "wikipedia":
        streams = _by_config(_WIKIPEDIA, f"{_DUMP}.", tags)
        streams = {
            tag: replace(streams[tag], paragraphs=True) for tag in languages.choose(tags, streams)
        }
    else:
        streams = _hub(name.removeprefix("hf:"), wanted, study)
    most = study.max_sentences or STREAM_SENTENCES
    return streams, [f"Each language is cut after its first {most:,} distinct sentences."]


def _ntrex(tag: str) -> Stream:
    root = os.environ.get("EQUIPLEX_NTREX_URL", _NTREX_URL)
    language = langcodes.get(tag)
    code = _NTREX_CODES.get(tag) or "-".join(
        filter(None, [language.to_alpha3(), language.territory])
    )
    file = f"{root}/NTREX-128/newstest2019-{'src' if tag == 'en' else 'ref'}.{code}.txt"
    return Stream(tag, "ntrex", file=file, documents=f"{root}/DOCUMENT_IDS.tsv")


def _hub(dataset: str, wanted: Sequence[str], study: Study) -> dict[str, Stream]:
    if streams := _by_config(dataset, "", wanted):
        return streams
    if not wanted:
        raise InputError(f"hf:{dataset} is not divided by language; name some with --languages")
    if len(wanted) > 1:
        with _streaming(dataset):
            row = next(iter(Stream(wanted[0], dataset)._rows()))
        if "language" not in find_columns(row, column_roles(study), dataset):
            raise InputError(f"hf:{dataset} has no language column, so give one language only")
    return {tag: Stream(tag, dataset) for tag in wanted}


def _by_config(dataset: str, prefix: str, wanted: Sequence[str]) -> dict[str, Stream]:
    """A stream for each configuration that is named for a language."""
    if not storage.finished(file := _cache_file(dataset)):
        import datasets

        with _streaming(dataset):
            storage.write_facts(file, datasets.get_dataset_config_names(dataset))
    found: dict[str, Stream] = {}
    for config in storage.read_facts(file):
        if config.startswith(prefix) and (
            tag := languages.file_language(config.split(".")[-1], wanted)
        ):
            if tag in found and tag in (wanted or found):
                raise InputError(
                    f"{dataset} is ambiguous: {found[tag].config} and {config} are {tag}"
                )
            found[tag] = Stream(tag, dataset, config)
    return found


def _text_rows(url: str) -> Any:
    """These files are small, and `datasets` cannot stream plain text over HTTP."""
    import datasets

    with tempfile.TemporaryDirectory() as scratch:  # the caller keeps what it takes
        return datasets.load_dataset("text", data_files=url, cache_dir=scratch)["train"].to_list()


def _cache_file(dataset: str, *parts: Any) -> str:
    # `datasets` prefers a local folder of the same name, and that may change.
    local = sorted((str(file), file.stat().st_mtime_ns) for file in Path(dataset).rglob("*"))
    folder = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "equiplex"
    return str(folder / f"{storage.key(dataset, local, *parts)}.arrow")


@contextmanager
def _streaming(name: str) -> Iterator[None]:
    import datasets

    datasets.disable_progress_bars()
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # `datasets` raises its own, its HTTP client's and its readers'
        raise InputError(f"cannot load {name}: {first_line(error)}") from error
