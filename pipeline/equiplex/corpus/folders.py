"""Which files of a folder belong to which language."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from equiplex import storage
from equiplex.corpus.formats import FORMATS, is_table, read_file, table_languages
from equiplex.corpus.languages import collection_language, file_language
from equiplex.corpus.tables import NoSuchColumnError
from equiplex.corpus.text import File, Record
from equiplex.errors import InputError, first_line
from equiplex.results.folder import FILES, WORK
from equiplex.study import Study

_PAPERWORK = re.compile(
    r"(\.|~\$|__).*|(readme|licen[cs]e|copying|changelog|contributing|citation|notice)([._-].*)?"
    r"|[\w-]+_\d{4}\w*-(words|sources|inv_so|inv_w|co_n|co_s|meta|import)\..*",  # Leipzig's indexes
    re.I,
)


@dataclass(frozen=True)
class Files:
    language: str
    files: tuple[File, ...]

    @property
    def has_tokens(self) -> bool:
        return self.files[0].stem_and_format[1] == "conllu"

    def fingerprint(self, study: Study) -> dict[str, str]:
        return {file.name: storage.content_hash(file.url) for file in self.files}

    def records(self, study: Study) -> Iterator[Record]:
        for file in self.files:
            yield from read_file(file, self.language, study)


def find_files(
    corpus: str, wanted: Sequence[str], study: Study, own: str
) -> tuple[dict[str, Files], list[str]]:
    """Each language's files, and a line for each thing skipped. The result folder is ``own``."""
    fs, root = storage.locate(corpus)
    try:
        if not fs.exists(root):
            raise InputError(f"the corpus {corpus} does not exist")
        if fs.isfile(root):
            return _one_file(File(corpus, corpus.rpartition("/")[2]), wanted, study), []
        names = list(_walk(corpus, "", own))
    except InputError:
        raise
    except Exception as error:  # each filesystem has errors of its own
        raise InputError(f"cannot read the corpus {corpus}: {first_line(error)}") from error

    found: dict[str, list[File]] = defaultdict(list)
    named: dict[str, set[str]] = defaultdict(set)
    skipped: dict[str, str] = {}
    treebanks = {name.partition(".conllu")[0] for name in names if ".conllu" in name}
    for name in names:
        file, (top, slash, _) = File(f"{corpus}/{name}", name), name.partition("/")
        stem, kind = file.stem_and_format
        label = top if slash else stem
        language = file_language(label, wanted)
        if slash and not language:
            skipped[f"{top}/"] = "its name is not a language"
        elif kind not in FORMATS or any(map(_PAPERWORK.fullmatch, name.split("/"))):
            skipped[name] = "not a corpus file"
        elif kind == "txt" and name.partition(".txt")[0] in treebanks and collection_language(stem):
            skipped[name] = "the CoNLL-U file beside it has the same text"
        elif language:
            found[language].append(file)
            named[language].add(label if collection_language(label) else top)
        elif tags := _stray_table(file, study):
            for tag in tags:
                found[tag].append(file)
        else:
            skipped[name] = "its name is not a language"
    for language, tops in named.items():
        if (
            len(tops) > 1
            and not all(map(collection_language, tops))
            and language in (wanted or named)
        ):
            raise InputError(
                f"the corpus is ambiguous: {' and '.join(sorted(tops))} are each {language}; "
                f"remove one, or put them in a subfolder {language}/ to use all"
            )
    if not found:
        some = f" (it has {', '.join(list(skipped)[:3])})" if skipped else ""
        raise InputError(f"the corpus {corpus} has no file named for a language, like en.txt{some}")
    for language, files in found.items():
        if len({file.stem_and_format[1] == "conllu" for file in files}) > 1:
            raise InputError(
                f"the corpus is ambiguous: {language} has both CoNLL-U and other files"
            )
    notes = [f"Skipped {name}: {why}." for name, why in skipped.items()]
    return {language: Files(language, tuple(files)) for language, files in found.items()}, notes


def _walk(corpus: str, folder: str, own: str) -> Iterator[str]:
    """File names below ``folder``, sorted, through symbolic links too."""
    fs, path = storage.locate(f"{corpus}/{folder}")
    for entry in sorted(fs.ls(path, detail=True), key=lambda entry: entry["name"]):
        full = entry["name"].rstrip("/")
        name = folder + full.rpartition("/")[2]
        results = (own, *(f"{own}/{file}" for file in (*FILES, WORK)))
        if f"{corpus}/{name}" in results or full == path.rstrip("/"):
            continue
        if entry["type"] != "file" and fs.isdir(full) and not _PAPERWORK.fullmatch(name):
            yield from _walk(corpus, f"{name}/", own)
        else:
            yield name


def _stray_table(file: File, study: Study) -> set[str]:
    """The languages of a table that is not named for one."""
    try:
        return table_languages(file, study) if is_table(file, study) else set()
    except NoSuchColumnError:
        return set()


def _one_file(file: File, wanted: Sequence[str], study: Study) -> dict[str, Files]:
    stem, kind = file.stem_and_format
    if kind not in FORMATS:
        raise InputError(f"{file.name} is not one of .{', .'.join(filter(None, FORMATS))}")
    tags = table_languages(file, study) if is_table(file, study) else set()
    if not tags and (language := file_language(stem, wanted)):
        tags = {language}
    if not tags and len(wanted) != 1:
        raise InputError(f"the name {file.name} tells no language; give one with --languages")
    return {tag: Files(tag, (file,)) for tag in tags or wanted}
