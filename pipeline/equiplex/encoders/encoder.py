"""Word and sentence vectors from one forward pass."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args
from unicodedata import is_normalized, normalize

import numpy as np
import torch
import xxhash
from numpy.typing import ArrayLike, NDArray

from equiplex.encoders.boundaries import Tokens, default_tokens
from equiplex.encoders.catalog import Checkpoint, Mix, find_checkpoint, mean_of
from equiplex.encoders.devices import best_device
from equiplex.encoders.gathering import Gatherer, Mean, Spread
from equiplex.encoders.models import Elmo, Model, Transformer
from equiplex.encoders.pieces import Indices, Layout, Picks
from equiplex.encoders.spans import checked_sentences, checked_spans
from equiplex.errors import InputError, first_line
from equiplex.numerics.moments import Moments
from equiplex.study import Pooling, Precision

Array = NDArray[Any]


@dataclass(frozen=True)
class Embedded:
    """What one pass over some sentences gives."""

    words: dict[str, Array]
    """For each mix, the (spans, d) vectors."""
    pieces: Array
    """The number of pieces in each span."""
    word_unknown: Array
    """The share of each span's pieces that the model does not know."""
    sentences: Array
    """The vectors of those sentences that were to be pooled."""
    sentence_pieces: Array
    sentence_unknown: Array
    readings: Array
    """A hash of each sentence's pieces. Sentences with equal hashes look the same to the model."""
    moments: dict[str, Moments]
    """For each mix that asked for them, of the reference sentences' pieces."""


def load_encoder(
    model: str | Path,
    layer: int | None = None,
    precision: Precision = "float32",
    *,
    pooling: Pooling = "mean",
    device: str | None = None,
) -> Encoder:
    """Load a model that turns words and sentences into vectors.

    Args:
        model: A Hugging Face or sentence-transformers model, by name or folder, or
            ``elmo:FOLDER``. ``NAME@REVISION`` pins its version.
        layer: The layer that gives the vectors; 0 is the embedding layer. The default lies at
            10/12 of the depth, and for ELMo is the mean of all three layers.
        precision: ``float32``, ``float16`` or ``bfloat16``, for the model's matrix products.
        pooling: A sentence's vector is the ``mean`` of its tokens, the first (``cls``) or the
            ``last``.
        device: Such as ``cpu`` or ``cuda:1``. The default is a GPU if there is one.

    Returns:
        An encoder, with the methods ``embed_words`` and ``embed_sentences``.

    Raises:
        ValueError: If an argument is wrong, or the model cannot be found or read.

    Example:
        >>> encoder = load_encoder("FacebookAI/xlm-roberta-base", layer=10)
        >>> encoder.embed_words(["The bank shut."], [(0, 4, 8)]).shape
        (1, 768)
    """
    for name, value, kind in (("precision", precision, Precision), ("pooling", pooling, Pooling)):
        if not isinstance(value, str) or value not in get_args(kind):
            raise InputError(f"{name} must be one of {', '.join(get_args(kind))}, not {value!r}")
    checkpoint = find_checkpoint(model)
    return Encoder(checkpoint, checkpoint.word_layers(layer), precision, pooling, device)


def _usable_device(device: str | None) -> str:
    if device is None:
        return best_device()
    try:
        probe = torch.zeros(1, device=torch.device(device))
        probe.cpu()
    except Exception as error:  # torch raises a different kind for each missing backend
        raise InputError(f"the device {device!r} cannot be used: {first_line(error)}") from error
    return str(probe.device)


class Encoder:
    """A loaded model. ``load_encoder`` makes one."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        layers: tuple[int, ...],
        precision: str,
        pooling: str,
        device: str | None = None,
        *,
        deepest: int = 0,
    ) -> None:
        """``layers`` are averaged into a token's vector. Other mixes may reach to ``deepest``."""
        self.device = _usable_device(device)
        self.layers, self.pooling = layers, pooling
        deepest = max(*layers, deepest)
        self.model: Model = (
            Elmo(checkpoint, precision, self.device)
            if checkpoint.is_elmo
            else Transformer(checkpoint, deepest, precision, self.device)
        )
        self.gatherer = Gatherer(self.model, self.device)

    def embed_words(
        self, sentences: Iterable[str], spans: ArrayLike | Iterable[Sequence[int]]
    ) -> Array:
        """A vector for each occurrence of a word: the mean of the pieces that spell it.

        Where the model would put letters of two words in one piece, as it often does in Chinese
        and Japanese, the piece is cut between them. A decoder reads the text after a start token.

        Args:
            sentences: Strings, in a list, a pandas Series or a generator.
            spans: (n, 3) whole numbers: a sentence's position among ``sentences``, and the start
                and end of the word in it, such that ``sentence[start:end]`` is the word.

        Returns:
            An (n, width) float32 array, in the order of ``spans``.

        Example:
            >>> encoder.embed_words(["The bank shut.", "A bank"], [(0, 4, 8), (1, 2, 6)]).shape
            (2, 768)
        """
        texts = checked_sentences(sentences)
        rows = checked_spans(texts, spans)
        used, rows[:, 0] = np.unique(rows[:, 0], return_inverse=True)
        texts, mixes = [texts[index] for index in used], {"plain": mean_of(self.layers)}
        pooled = np.zeros(len(texts), bool)
        return self.embed(texts, rows, mixes, pooled=pooled, whole_words=True).words["plain"]

    def embed_sentences(self, sentences: Iterable[str]) -> Array:
        """A vector for each sentence, pooled over all of its tokens, control tokens included.

        Args:
            sentences: n strings, in a list, a pandas Series or a generator.

        Returns:
            An (n, width) float32 array, in the order of ``sentences``.

        Example:
            >>> encoder.embed_sentences(["The bank shut.", "A bank"]).shape
            (2, 768)
        """
        return self.embed(checked_sentences(sentences), np.zeros((0, 3), np.int64), {}).sentences

    def embed(
        self,
        sentences: Sequence[str],
        spans: Indices,
        mixes: Mapping[str, Mix],
        *,
        pooled: Array | None = None,
        reference: Mapping[str, Array] | None = None,
        tokens: Tokens | None = None,
        whole_words: bool = False,
    ) -> Embedded:
        """Everything that one pass gives.

        Each span gets a vector in each of the named ``mixes``. For some of them, ``reference``
        marks the sentences whose pieces are counted in the moments. ``pooled`` marks those that
        get a vector of their own; by default all do. ``tokens`` are the words and marks of each
        sentence; by default ICU's, cut further at the ends of the spans.

        ``whole_words`` makes each word's vector hold that word alone: no piece then straddles two
        words, and a decoder that has no start token is given one. Both change what the model
        reads, and so the sentence vectors too.
        """
        sentences, spans = _composed(sentences, spans)
        if whole_words and tokens is None:
            tokens = default_tokens(sentences, spans)
        reads_words = whole_words or isinstance(self.model, Elmo)
        cut = self.model.cut(sentences, tokens if reads_words else None)
        added = self.model.added_start if whole_words else []
        layout = Layout(cut, added + self.model.prefix, self.model.suffix, self.model.window)
        pooled = np.ones(len(cut), bool) if pooled is None else pooled
        picks, own = layout.words(spans), mean_of(self.layers)
        pooling = layout.sentences(self.pooling, len(added)).of_rows(pooled)
        means = [Mean(own, pooling, int(pooled.sum()))]
        means += [Mean(mix, picks, len(spans)) for mix in mixes.values()]
        spreads = {
            name: Spread(mixes[name], layout.pieces.of_rows(marked).positions)
            for name, marked in (reference or {}).items()
        }
        (of_sentences, *of_words), moments = self.gatherer(layout, means, [*spreads.values()])
        return Embedded(
            words=dict(zip(mixes, of_words, strict=True)),
            pieces=picks.counts(len(spans)),
            word_unknown=_unknown_share(layout, picks, len(spans)),
            sentences=of_sentences,
            sentence_pieces=layout.pieces.counts(len(cut)),
            sentence_unknown=_unknown_share(layout, layout.pieces, len(cut)),
            readings=np.array([xxhash.xxh3_64_intdigest(repr(p.ids).encode()) for p in cut], "u8"),
            moments=dict(zip(spreads, moments, strict=True)),
        )


def _unknown_share(layout: Layout, picks: Picks, rows: int) -> Array:
    unknown = np.bincount(picks.rows, layout.unknown[picks.positions], minlength=rows)
    return unknown / np.maximum(picks.counts(rows), 1)


def _composed(sentences: Sequence[str], spans: Indices) -> tuple[list[str], Indices]:
    """The sentences in NFC, and the spans moved with their characters."""
    changed = [index for index, text in enumerate(sentences) if not is_normalized("NFC", text)]
    spans = spans.copy()
    for row in np.flatnonzero(np.isin(spans[:, 0], changed)):
        text = sentences[spans[row, 0]]
        start, end = (len(normalize("NFC", text[:offset])) for offset in spans[row, 1:])
        spans[row, 1:] = min(start, end - 1), end
    return [normalize("NFC", text) for text in sentences], spans
