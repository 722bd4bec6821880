"""A Hugging Face tokenizer that reads every character as ordinary text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from equiplex.encoders.pieces import Pieces
from equiplex.errors import InputError, first_line


@contextmanager
def loading(what: str) -> Iterator[None]:
    """Silence transformers, and turn whatever it raises into one line about ``what``."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise InputError(f"cannot load {what}: {first_line(error)}") from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


class Tokenizer:
    def __init__(self, folder: Path) -> None:
        from transformers import AutoTokenizer

        with loading(f"the tokenizer ({folder / 'tokenizer.json'})"):
            tokenizer: Any = AutoTokenizer.from_pretrained(folder)
            self.backend = tokenizer.backend_tokenizer
        self.backend.no_truncation()
        self.backend.no_padding()
        self.backend.encode_special_tokens = True
        self.max_length = int(tokenizer.model_max_length)
        self.controls = set(tokenizer.all_special_ids)
        if self.backend.get_vocab_size(with_added_tokens=False) <= len(self.controls) + 1:
            raise InputError(f"{folder / 'tokenizer.json'} is missing: the model has no vocabulary")
        self.unknown, self.unknown_text = tokenizer.unk_token_id, tokenizer.unk_token
        self.blanks = {self.backend.token_to_id(mark) for mark in "▁Ġ"}
        sample = self.backend.encode("a")
        text = [index for index, source in enumerate(sample.sequence_ids) if source is not None]
        self.prefix, self.suffix = sample.ids[: text[0]], sample.ids[text[-1] + 1 :]

    def cut(self, sentences: Sequence[str]) -> list[Pieces]:
        encodings = self.backend.encode_batch(list(sentences), add_special_tokens=False)
        return [self._pieces(*pair) for pair in zip(sentences, encodings, strict=True)]

    def _pieces(self, text: str, encoding: Any) -> Pieces:
        ids, spans = encoding.ids, encoding.offsets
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

    def _spell(
        self, text: str, piece: int, span: tuple[int, int]
    ) -> list[tuple[int, tuple[int, int]]]:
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
