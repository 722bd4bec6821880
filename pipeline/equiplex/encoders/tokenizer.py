"""A Hugging Face tokenizer that reads every character as ordinary text."""

from collections.abc import Sequence
from functools import lru_cache, partial
from importlib.metadata import version
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import tokenizers

from equiplex import storage
from equiplex.cache import kept
from equiplex.encoders.boundaries import Span, Tokens, edges_inside, runs, straddles
from equiplex.encoders.catalog import Checkpoint
from equiplex.encoders.loading import loading, quiet_transformers
from equiplex.encoders.pieces import Pieces
from equiplex.errors import InputError

_WORD_STARTS = ("▁", "Ġ")  # how SentencePiece and byte-level vocabularies write a leading space


@lru_cache(maxsize=1)
def tokenizer_of(checkpoint: Checkpoint) -> Tokenizer:
    """A process keeps its latest tokenizer."""
    return Tokenizer(checkpoint)


def _describe(folder: Path) -> dict[str, Any]:
    """The tokenizer as transformers builds it, which is not always as tokenizer.json has it."""
    tokenizer = _from_transformers(folder)
    controls = tokenizer.all_special_ids
    if tokenizer.backend_tokenizer.get_vocab_size(with_added_tokens=False) <= len({*controls}) + 1:
        raise InputError(f"{folder / 'tokenizer.json'} is missing: the model has no vocabulary")
    try:
        written = tokenizer.backend_tokenizer.to_str()
    except Exception:  # a step that is written in Python, as RoFormer has, cannot be saved
        written = None
    names = "model_max_length unk_token unk_token_id bos_token_id eos_token_id mask_token_id"
    facts = {name: getattr(tokenizer, name) for name in names.split()}
    return facts | {"backend": written, "controls": controls}


def _from_transformers(folder: Path) -> Any:
    from transformers import AutoTokenizer

    with quiet_transformers():
        return AutoTokenizer.from_pretrained(folder)


class Tokenizer:
    """Cuts text into a model's pieces. ``prefix`` and ``suffix`` are the ids put around them."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        folder = checkpoint.folder(weights=False)
        # transformers takes seconds to build a large tokenizer, so the machine keeps a copy.
        key = storage.key(checkpoint.revision, version("transformers"), version("tokenizers"))
        with loading(f"the tokenizer ({folder / 'tokenizer.json'})"):
            facts = kept(f"tokenizer-{key}", partial(_describe, folder))
            self.backend: Any = (
                tokenizers.Tokenizer.from_str(facts["backend"])
                if facts["backend"]
                else _from_transformers(folder).backend_tokenizer
            )
        self.backend.no_truncation()
        self.backend.no_padding()
        self.backend.encode_special_tokens = True
        self.max_length, self.controls = int(facts["model_max_length"]), set(facts["controls"])
        self.unknown, self.unknown_text = facts["unk_token_id"], facts["unk_token"]
        self.blanks = {self.backend.token_to_id(mark) for mark in _WORD_STARTS}
        self.continuation = getattr(self.backend.model, "continuing_subword_prefix", None) or ""
        self.start, self.end = facts["bos_token_id"], facts["eos_token_id"]
        self.mask = facts["mask_token_id"]
        sample = self.backend.encode("a")
        text = [index for index, source in enumerate(sample.sequence_ids) if source is not None]
        self.prefix, self.suffix = sample.ids[: text[0]], sample.ids[text[-1] + 1 :]

    def cut(self, sentences: Sequence[str]) -> list[Pieces]:
        """The pieces that the model was trained on."""
        return self.cut_at_words(sentences, [[] for _ in sentences])

    def cut_at_words(self, sentences: Sequence[str], tokens: Tokens) -> list[Pieces]:
        """The usual pieces, except that words which would share one are each cut on their own."""
        encodings = self.backend.encode_batch(list(sentences), add_special_tokens=False)
        return [
            self._pieces(text, *self._recut(text, encoding, sorted(set(chain(*words)))))
            for text, encoding, words in zip(sentences, encodings, tokens, strict=True)
        ]

    def _recut(self, text: str, encoding: Any, edges: list[int]) -> tuple[list[int], list[Span]]:
        ids, spans = encoding.ids, encoding.offsets
        if not (edges and any(straddles(text, span, edges) for span in spans)):
            return ids, spans
        pieces: list[tuple[int, Span]] = []
        for run in runs(spans, edges):
            if not any(straddles(text, span, edges) for span in spans[run]):
                pieces += zip(ids[run], spans[run], strict=True)
                continue
            start, end = spans[run][0][0], spans[run][-1][1]
            spaced = self._follows_space(ids[run][0])
            for a, b in pairwise([start, *edges_inside(edges, (start, end)), end]):
                pieces += [(piece, (a, b)) for piece in self._cut_word(text[a:b], spaced)]
                spaced = text[a:b].isspace()
        return [piece for piece, _ in pieces], [span for _, span in pieces]

    def _follows_space(self, piece: int) -> bool:
        written: str = self.backend.id_to_token(piece)
        if self.continuation:
            return not written.startswith(self.continuation)
        return written.startswith(_WORD_STARTS)

    def _cut_word(self, word: str, spaced: bool) -> list[int]:
        """One word's pieces: as after a space, or else as if joined to the word before it."""
        if word.isspace():
            return []
        if spaced:
            return list(self.backend.encode(f" {word.strip()}", add_special_tokens=False).ids)
        if self.backend.normalizer:
            word = self.backend.normalizer.normalize_str(word)
        if self.backend.pre_tokenizer:
            word = "".join(part for part, _ in self.backend.pre_tokenizer.pre_tokenize_str(word))
        tokens = self.backend.model.tokenize(word.lstrip("".join(_WORD_STARTS)))
        ids = [token.id for token in tokens]
        if tokens and self.continuation:
            ids[0] = self.backend.token_to_id(self.continuation + tokens[0].value) or ids[0]
        return ids

    def _pieces(self, text: str, ids: list[int], spans: list[Span]) -> Pieces:
        if not self.controls.isdisjoint(ids):
            spelled = [
                p for i, span in zip(ids, spans, strict=True) for p in self._spell(text, i, span)
            ]
            ids, spans = [i for i, _ in spelled], [span for _, span in spelled]
        if not (ids or self.prefix or self.suffix):  # the model needs one token at least
            ids, spans = [min(self.controls, default=0)], [(0, 0)]
        if not self.blanks.isdisjoint(ids):
            spans = [(0, 0) if i in self.blanks else s for i, s in zip(ids, spans, strict=True)]
        return Pieces(ids, spans, [i == self.unknown for i in ids])

    def _spell(self, text: str, piece: int, span: Span) -> list[tuple[int, Span]]:
        """A unigram vocabulary holds ``</s>`` and its like as pieces; spell such text out."""
        if piece not in self.controls or (
            piece == self.unknown and text[span[0] : span[1]] != self.unknown_text
        ):
            return [(piece, span)]
        return [
            (token.id, (index, index + 1))
            for index in range(*span)
            for token in self.backend.model.tokenize(text[index])
        ]
