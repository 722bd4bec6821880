"""From the usual spellings of a language to one BCP 47 tag."""

import re
from collections.abc import Collection, Iterable
from functools import cache
from unicodedata import normalize

import langcodes

from equiplex.errors import InputError

STUDIED = tuple(
    "ar bg ca cs da de el en es et fi fr he hi hr hu id ja ko lv nb nl pl ro ru sk sl tr uk ur "
    "vi zh".split()
)
"""The poster's 32 languages."""

_SAME = {"no": "nb", "ko-Hang": "ko"}
_SAME |= dict.fromkeys(("zh-CN", "zh-Hans", "zh-Hans-CN", "zh-Hani"), "zh")
_NO_LANGUAGE = {"und", "mul", "mis", "zxx"}
_EVERYDAY_NAMES = set("all bak dev doc lib log new old raw src tmp val".split())
"""Codes of real languages that, as the name of a file, nearly always mean something else."""
_TAG = re.compile(r"[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-\d{3})?(-[a-z0-9]+)*|x(-[a-z0-9]+)+", re.I)
_COLLECTION = re.compile(
    r"([a-z]{2,3})_[a-z0-9]+-ud-.*"  # Universal Dependencies
    r"|([a-z]{3}(?:-[a-z]{2})?)_[a-z-]+_\d{4}.*"  # Leipzig
    r"|UD_(\w+)-\w+"
    r"|newstest\d+-(?:src|ref)\.([\w-]+)",  # NTREX
    re.I,
)


@cache
def recognise(spelling: str) -> str | None:
    """The tag for a code or a name, such as ``EN``, ``eng_Latn`` or ``English``."""
    text = normalize("NFKC", spelling).strip().replace("_", "-")
    if _TAG.fullmatch(text) and langcodes.tag_is_valid(text):
        tag = langcodes.standardize_tag(text, macro=True)
    else:
        name = text.replace("-", " ")
        try:
            tag = str(langcodes.find(name))
        except LookupError:
            return None
        # `find` also accepts a name that merely starts with a language's.
        if " " in name and tag == _found(name.rpartition(" ")[0]):
            return None
    return None if tag in _NO_LANGUAGE else _SAME.get(tag, tag)


def _found(name: str) -> str | None:
    try:
        return str(langcodes.find(name))
    except LookupError:
        return None


def collection_language(stem: str) -> str | None:
    """The language of a file or folder named as a public collection names its parts."""
    match = _COLLECTION.fullmatch(stem)
    return recognise(next(filter(None, match.groups()))) if match else None


def file_language(stem: str, wanted: Collection[str] = ()) -> str | None:
    """The language that a file or folder is named for. ``dev`` is one only where it is wanted."""
    if stem.lower() in _EVERYDAY_NAMES and recognise(stem) not in wanted:
        return None
    return collection_language(stem) or recognise(stem)


def require(spelling: str, where: str) -> str:
    if tag := recognise(spelling):
        return tag
    raise InputError(
        f"{where}: unknown language {spelling!r}; use a BCP 47 tag such as en or pt-BR"
    )


def choose(wanted: Iterable[str], present: Iterable[str]) -> list[str]:
    """The tags in ``present`` that were asked for. ``pt`` finds a lone ``pt-BR``."""
    present, chosen = sorted(present), []
    for tag in wanted:
        matches = [tag] if tag in present else [p for p in present if p.startswith(f"{tag}-")]
        if len(matches) > 1:
            raise InputError(f"--languages {tag} is ambiguous: the corpus has {', '.join(matches)}")
        if not matches:
            raise InputError(f"the corpus has no language {tag}; it has {', '.join(present):.200}")
        chosen += matches
    return sorted(set(chosen))


def display_name(tag: str) -> str:
    """The English name."""
    language = langcodes.get(tag)
    return tag if language.private or not language.language else str(language.display_name())
