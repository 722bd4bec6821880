"""The two kinds of contextual model, behind the one interface that the encoder needs."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, Protocol

import torch

from equiplex.encoders.catalog import Checkpoint
from equiplex.encoders.elmo_network import ElmoNetwork
from equiplex.encoders.networks import build_network, first_position
from equiplex.encoders.pieces import Pieces
from equiplex.encoders.tokenizer import Tokenizer, loading
from equiplex.errors import InputError

Tokens = Sequence[Sequence[Sequence[int]]]
"""For each sentence, the (start, end) of each of its words and punctuation marks."""

_LONGEST_WINDOW = 2048  # attention's cost grows with the square


class Model(Protocol):
    width: int
    window: int
    prefix: list[Any]
    suffix: list[Any]

    def cut(self, sentences: Sequence[str], tokens: Tokens | None) -> list[Pieces]: ...

    def forward(self, windows: Sequence[list[Any]], layers: Sequence[int]) -> list[torch.Tensor]:
        """For each layer, the (tokens, width) float32 states of the windows laid end to end."""


class Transformer:
    def __init__(self, checkpoint: Checkpoint, deepest: int, precision: str, device: str) -> None:
        from transformers import AutoModel

        folder = checkpoint.folder()
        self.tokenizer, self.device = Tokenizer(folder), device
        self.prefix, self.suffix = self.tokenizer.prefix, self.tokenizer.suffix
        with loading(f"the weights in {folder}"):
            model, report = AutoModel.from_pretrained(
                folder, dtype=torch.float32, output_loading_info=True
            )
        # transformers fills missing weights with random numbers, which would pass for a result.
        if missing := sorted(
            k for k in report["missing_keys"] if not k.startswith(("pooler", "decoder"))
        ):
            raise InputError(f"the weights in {folder} do not fit config.json: no {missing[0]}")
        model.requires_grad_(False).eval()
        positions = getattr(model.config, "max_position_embeddings", 0) - first_position(model)
        self.window = min(
            positions if positions > 0 else self.tokenizer.max_length, _LONGEST_WINDOW
        )
        self.width = int(model.config.hidden_size)
        self.network = build_network(model, deepest, dtype=getattr(torch, precision), device=device)

    def cut(self, sentences: Sequence[str], tokens: Tokens | None) -> list[Pieces]:
        return self.tokenizer.cut(sentences)

    def forward(self, windows: Sequence[list[Any]], layers: Sequence[int]) -> list[torch.Tensor]:
        ids = torch.tensor(list(chain.from_iterable(windows)), device=self.device)
        return self.network(ids, [len(window) for window in windows], layers)


class Elmo:
    """ELMo reads whole words: those of the study's segmenter, or else ICU's."""

    def __init__(self, checkpoint: Checkpoint, precision: str, device: str) -> None:
        if precision != "float32":
            raise InputError("ELMo runs in float32 only")
        self.network = ElmoNetwork(checkpoint.folder(), device)
        if self.network.depth != checkpoint.depth:
            raise InputError(f"{checkpoint.name} has {self.network.depth} LSTM layers, not 2")
        self.width, self.window = self.network.width, 512
        self.prefix: list[Any] = []
        self.suffix: list[Any] = []

    def cut(self, sentences: Sequence[str], tokens: Tokens | None) -> list[Pieces]:
        if tokens is None:
            from equiplex.corpus.segment import icu_segments, token_spans

            tokens = token_spans(icu_segments(sentences, "und"), len(sentences))
        cut = []
        for text, bounds in zip(sentences, tokens, strict=True):
            spans = [(start, end) for start, end in bounds] or [(0, 0)]
            words = [text[start:end] or " " for start, end in spans]
            cut.append(Pieces(words, spans, [not self.network.knows(word) for word in words]))
        return cut

    def forward(self, windows: Sequence[list[Any]], layers: Sequence[int]) -> list[torch.Tensor]:
        states = self.network(windows)
        return [states[layer] for layer in layers]
