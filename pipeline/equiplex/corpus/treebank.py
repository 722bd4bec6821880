"""CoNLL-U: sentences with their own surface tokens."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELD_PARSERS, parse_token_and_metadata

from equiplex.corpus.text import File, Record, Token, clean, read_lines
from equiplex.errors import InputError, first_line
from equiplex.study import Study

_UNUSED = dict.fromkeys(("xpos", "feats", "head", "deps"), lambda _cells, _index: None)


def read_conllu(file: File, study: Study, tidy: Callable[[str], str]) -> Iterator[Record]:
    """``tidy`` is the normalisation of the sentence, which the tokens must share."""
    document = None
    numbered = enumerate(read_lines(file, study.encoding), start=1)
    for filled, group in groupby(numbered, key=lambda pair: bool(pair[1].strip())):
        if not filled:
            continue
        lines = list(group)
        for number, line in lines:
            if not line.startswith("#") and line.strip().count("\t") != 9:
                raise InputError(f"{file.name}, line {number}: CoNLL-U has ten tab-separated cells")
        try:
            # The parser would also take two spaces in a form for a separator.
            block = "\n".join("\t".join(map(clean, line.split("\t"))) for _, line in lines)
            sentence = parse_token_and_metadata(
                block, field_parsers=DEFAULT_FIELD_PARSERS | _UNUSED
            )
        except ParseException as error:
            raise InputError(f"{file.name}, line {lines[0][0]}: {first_line(error)}") from error
        document = sentence.metadata.get("newdoc id") or document
        if surface := list(_surface_tokens(sentence)):
            forms = [tidy(token["form"]) for token, _ in surface]
            text = tidy(sentence.metadata.get("text") or "")
            spans = _align(forms, text)
            if spans is None:
                text, spans = _join(forms, [token for token, _ in surface])
            tokens = tuple(
                Token(*span, *_word(form, parts, study))
                for span, form, (_, parts) in zip(spans, forms, surface, strict=True)
                if form
            )
            yield Record(text, file.name, lines[0][0], document, tokens)


def _surface_tokens(sentence: Any) -> Iterator[tuple[Any, list[Any]]]:
    """Each token as written, with the syntactic words that it holds. Empty nodes are not text."""
    words = {token["id"]: token for token in sentence if isinstance(token["id"], int)}
    covered = 0
    for token in sentence:
        match token["id"]:
            case (first, "-", last):
                covered = last
                yield token, [word for index, word in words.items() if first <= index <= last]
            case int(index) if index > covered:
                yield token, [token]


def _word(form: str, parts: list[Any], study: Study) -> tuple[str, bool]:
    """What the token counts as, and whether it is kept."""
    kept = [part for part in parts if not study.pos or part["upos"] in study.pos]
    if study.unit == "form":
        return form, bool(kept)
    lemmas = [part["lemma"] for part in kept if part["lemma"] != "_"]
    return "+".join(lemmas) or form, bool(lemmas)


def _align(forms: list[str], text: str) -> list[tuple[int, int]] | None:
    spans, position = [], 0
    for form in forms:
        position += text.startswith(" ", position)
        if not text.startswith(form, position):
            return None
        spans.append((position, position := position + len(form)))
    return spans


def _join(forms: list[str], tokens: list[Any]) -> tuple[str, list[tuple[int, int]]]:
    text, spans = "", []
    for form, token in zip(forms, tokens, strict=True):
        spans.append((len(text), len(text) + len(form)))
        text += form + ("" if not form or (token["misc"] or {}).get("SpaceAfter") == "No" else " ")
    return text.rstrip(), spans
