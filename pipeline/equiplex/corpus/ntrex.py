"""NTREX-128: 1,997 sentences of news, in English and 128 translations."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import fsspec

from equiplex import storage
from equiplex.cache import cache_folder
from equiplex.corpus import languages
from equiplex.corpus.files import Files
from equiplex.corpus.text import File, Record
from equiplex.errors import InputError, first_line
from equiplex.study import Study

_URL = "https://raw.githubusercontent.com/MicrosoftTranslator/NTREX/8561f6a622"
_CODES = (
    "afr amh arb aze-Latn bak bel bem ben bod bos bul cat ces ckb-Arab cym dan deu div dzo ell "
    "eng-GB eng-IN eng-US est eus ewe fao fas fij fil fin fra fra-CA fuc gle glg guj hau heb hin "
    "hmn hrv hun hye ibo ind isl ita jpn kan kat kaz khm kin kir kmr kor lao lav lit ltz mal mar "
    "mey mkd mlg mlt mon mri msa mya nde nep nld nno nob nso nya orm pan pol por por-BR prs pus "
    "ron rus shi sin slk slv smo sna-Latn snd-Arab som spa spa-MX sqi srp-Cyrl srp-Latn ssw swa "
    "swe tah tam tat tel tgk-Cyrl tha tir ton tsn tuk tur uig ukr urd uzb ven vie wol xho yor yue "
    "zho-CN zho-TW zul"
)
FILES = tuple(
    f"newstest2019-{part}.txt"
    for part in ("src.eng", "ref-2.spa", *(f"ref.{code}" for code in _CODES.split()))
)
_USUAL = {"ff": "fuc", "ku": "kmr", "sr": "sr-Cyrl", "tl": "fil"}
"""The file that a broader tag stands for."""


@dataclass(frozen=True)
class Ntrex:
    """One translation, which each machine downloads once."""

    language: str
    name: str
    root: str
    has_tokens: bool = False

    def fingerprint(self, study: Study) -> dict[str, str]:
        return self._files().fingerprint(study)

    def records(self, study: Study) -> Iterator[Record]:
        as_published = {"encoding": "utf-8", "text_column": None, "language_column": None}
        return self._files().records(study.model_copy(update=as_published))

    def _files(self) -> Files:
        text = self._download(f"NTREX-128/{self.name}")
        return Files(self.language, (text,), self._download("DOCUMENT_IDS.tsv"))

    def _download(self, path: str) -> File:
        name = path.rpartition("/")[2]
        copy = f"{cache_folder()}/ntrex-{storage.key(self.root)}/{name}"
        if not storage.exists(copy):
            try:
                # trust_env makes the client go through the user's proxy.
                fs, remote = fsspec.url_to_fs(
                    f"{self.root}/{path}", client_kwargs={"trust_env": True}
                )
                content = fs.cat_file(remote)
            except Exception as error:  # the HTTP client has errors of its own
                raise InputError(f"cannot load {name}: {first_line(error)}") from error
            with storage.atomic(copy) as stream:
                stream.write(content)
        return File(copy, name, by_line=True)


def find_ntrex(wanted: Sequence[str] | None) -> list[Ntrex]:
    """The translations into ``wanted``; all 129 files for None."""
    root = os.environ.get("EQUIPLEX_NTREX_URL", _URL)
    files = {str(languages.file_language(name)): name for name in FILES}
    tags = files if wanted is None else [_USUAL.get(tag, tag) for tag in wanted]
    return [Ntrex(tag, files[tag], root) for tag in languages.choose(tags, files)]
