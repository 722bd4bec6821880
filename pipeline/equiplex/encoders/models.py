"""The two kinds of contextual model, behind the one interface that the encoder needs."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from equiplex.encoders.boundaries import Tokens, default_tokens
from equiplex.encoders.catalog import Checkpoint
from equiplex.encoders.elmo_network import ElmoNetwork
from equiplex.encoders.loading import loading
from equiplex.encoders.padded import Padded, load_whole
from equiplex.encoders.pieces import Pieces
from equiplex.encoders.tokenizer import Tokenizer, tokenizer_of
from equiplex.encoders.unpadded import Unpadded
from equiplex.encoders.weights import known_weights
from equiplex.errors import InputError

_LONGEST_WINDOW = 2048  # attention's cost grows with the square


class Model(Protocol):
    width: int
    window: int
    prefix: list[Any]
    suffix: list[Any]
    added_start: list[Any]
    """The token put before the text when words are measured, if the model needs one."""
    allows_threads: bool
    """Whether several threads may call ``forward`` at once."""

    def cut(self, sentences: Sequence[str], tokens: Tokens | None) -> list[Pieces]:
        """Each sentence's pieces. If ``tokens`` are given, no piece holds letters of two."""

    def forward(
        self, windows: Sequence[list[Any]], layers: Sequence[int], used: Tensor | slice
    ) -> list[Tensor]:
        """For each layer, the (used, width) float32 states. Layer 0 is the embedding layer.

        ``used`` picks from the tokens of the windows, laid end to end.
        """


class Network(Protocol):
    """A transformer's layers."""

    width: int
    longest: int
    """The most tokens that it has positions for; under 1 if it sets no limit."""
    is_decoder: bool

    def __call__(
        self, ids: Tensor, lengths: Sequence[int], layers: Sequence[int], used: Tensor | slice
    ) -> list[Tensor]:
        """As ``Model.forward``, for the ids of sequences of these ``lengths``."""


class Transformer:
    """A Hugging Face model, ready to give the layers up to ``deepest``."""

    def __init__(self, checkpoint: Checkpoint, deepest: int, precision: str, device: str) -> None:
        self.tokenizer, self.device = tokenizer_of(checkpoint), device
        self.prefix, self.suffix = self.tokenizer.prefix, self.tokenizer.suffix
        self._checkpoint, self._deepest = checkpoint, deepest
        self.dtype: torch.dtype = getattr(torch, precision)
        self.network = self._load_network()
        self.width, longest = self.network.width, self.network.longest
        self.window = min(longest if longest > 0 else self.tokenizer.max_length, _LONGEST_WINDOW)
        self.added_start = _missing_start(self.tokenizer) if self.network.is_decoder else []
        # In float16, a batch may have to replace the network.
        self.allows_threads = isinstance(self.network, Unpadded) and self.dtype != torch.float16

    def _load_network(self) -> Network:
        folder = self._checkpoint.folder()
        with loading(f"the weights in {folder}"):
            if weights := known_weights(folder):
                return Unpadded(weights, self._deepest, self.dtype, self.device)
        return Padded(self._whole[0], self.device)

    @cached_property
    def _whole(self) -> tuple[Any, Any]:
        """The model in transformers, without its head and with it. The fast path needs neither."""
        folder, with_head = self._checkpoint.folder(), self._checkpoint.has_masked_word_head()
        with loading(f"the weights in {folder}"):
            dtype = torch.float32 if known_weights(folder) else self.dtype
            return load_whole(folder, dtype, with_head=with_head)

    @property
    def can_guess(self) -> bool:
        return self.tokenizer.mask is not None and self._whole[1] is not None

    def cut(self, sentences: Sequence[str], tokens: Tokens | None) -> list[Pieces]:
        if tokens is None:
            return self.tokenizer.cut(sentences)
        return self.tokenizer.cut_at_words(sentences, tokens)

    def forward(
        self, windows: Sequence[list[Any]], layers: Sequence[int], used: Tensor | slice
    ) -> list[Tensor]:
        ids = torch.tensor(list(chain.from_iterable(windows)), device=self.device)
        states = self.network(ids, [len(window) for window in windows], layers, used)
        if self.dtype == torch.float16 and not all(state.isfinite().all() for state in states):
            del self.network  # the model's numbers are too large for float16
            vars(self).pop("_whole", None)
            self.dtype = torch.float32
            self.network = self._load_network()
            return self.forward(windows, layers, used)
        return states

    @torch.inference_mode()
    def count_guessed(self, sentences: Sequence[list[int]], hidden: Sequence[list[int]]) -> int:
        """How many pieces the model restores when each sentence's ``hidden`` places are masked."""
        rows = [torch.tensor([*self.prefix, *ids, *self.suffix]) for ids in sentences]
        ids = pad_sequence(rows, batch_first=True, padding_value=-1)[:, : self.window]
        masked = torch.zeros(len(ids), max(map(len, rows)), dtype=torch.bool)
        for row, places in enumerate(hidden):
            masked[row, [len(self.prefix) + place for place in places]] = True
        ids, masked = ids.to(self.device), masked[:, : self.window].to(self.device)
        model = self._whole[1].to(self.device)
        # Scoring the whole vocabulary at every place would cost more than all the layers do.
        with model.get_output_embeddings().register_forward_pre_hook(lambda _, x: x[0][masked]):
            shown = ids.clamp(min=0).masked_fill(masked, self.tokenizer.mask)
            scores = model(input_ids=shown, attention_mask=(ids >= 0).long()).logits
        return int((scores.argmax(-1) == ids[masked]).sum())


def _missing_start(tokenizer: Tokenizer) -> list[int]:
    """A start token for a decoder, such as GPT-2, whose tokenizer adds none.

    A decoder parks its spare attention on the first position. The vector there is many times as
    long as the others and much the same for any token, so no word should stand there.
    """
    if tokenizer.prefix:
        return []
    known = [token for token in (tokenizer.start, tokenizer.end) if token is not None]
    return known[:1] or list(tokenizer.cut(["."])[0].ids)


class Elmo:
    """ELMo reads whole words: those of the study's segmenter, or else ICU's."""

    allows_threads = False

    def __init__(self, checkpoint: Checkpoint, precision: str, device: str) -> None:
        if precision != "float32":
            raise InputError("ELMo runs in float32 only")
        self.network = ElmoNetwork(checkpoint.folder(), device)
        if self.network.depth != checkpoint.depth:
            raise InputError(f"{checkpoint.name} has {self.network.depth} LSTM layers, not 2")
        self.width, self.window = self.network.width, 512
        self.prefix: list[Any] = []
        self.suffix: list[Any] = []
        self.added_start: list[Any] = []

    def cut(self, sentences: Sequence[str], tokens: Tokens | None) -> list[Pieces]:
        if tokens is None:
            tokens = default_tokens(sentences, np.zeros((0, 3), np.int64))
        cut = []
        for text, bounds in zip(sentences, tokens, strict=True):
            spans = [(start, end) for start, end in bounds] or [(0, 0)]
            words = [text[start:end] or " " for start, end in spans]
            cut.append(Pieces(words, spans, [not self.network.knows(word) for word in words]))
        return cut

    def forward(
        self, windows: Sequence[list[Any]], layers: Sequence[int], used: Tensor | slice
    ) -> list[Tensor]:
        states = self.network(windows)
        return [states[layer][used] for layer in layers]
