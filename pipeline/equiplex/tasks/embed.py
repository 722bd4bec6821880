"""Embed: one shard to its word vectors, its sentence vectors and the moments of its tokens."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from equiplex import storage
from equiplex.encoders.catalog import Checkpoint, Mix, mean_of
from equiplex.encoders.tokenizer import tokenizer_of
from equiplex.numerics.moments import Moments
from equiplex.tasks.arrays import matrix_table, table_matrix, to_column
from equiplex.tasks.shards import Shard
from equiplex.tasks.task import Facts, StoredTable, Task

if TYPE_CHECKING:
    from equiplex.encoders.encoder import Encoder

_LIBRARIES = "torch transformers tokenizers"


@dataclass(frozen=True)
class ModelUse:
    """A model, and which of its vectors are taken."""

    name: str
    """As the user wrote it."""
    checkpoint: Checkpoint
    layers: tuple[int, ...]
    """Their mean is a token's ``vector``, of which sentences' vectors are made too."""
    precision: str
    pooling: str
    mixes: tuple[tuple[str, Mix], ...] = ()
    """Further vectors of each word, by name. Only the study's word model has any."""

    @cached_property
    def key(self) -> str:
        how = self.layers, self.precision, self.pooling, self.mixes
        return storage.key(self.checkpoint.revision, how)


@lru_cache(maxsize=1)
def encoder_for(use: ModelUse, device: str | None) -> "Encoder":
    """A process keeps its latest model loaded."""
    from equiplex.encoders.encoder import Encoder

    encoder_for.cache_clear()  # the last model must go before the next needs its memory
    deepest = max((layer for _, mix in use.mixes for layer, _ in mix), default=0)
    return Encoder(use.checkpoint, use.layers, use.precision, use.pooling, device, deepest=deepest)


@dataclass(frozen=True, eq=False)
class CheckLanguage(Task):
    """Its facts give the ``reason`` to think that the model has not learned a language, or None."""

    version = 1
    stage = "check"
    libraries = _LIBRARIES
    runs_on = "device"

    language: str
    sentences: StoredTable
    revision: str
    use: ModelUse = field(compare=False)

    def run(self, device: str) -> Facts:
        from equiplex.encoders.familiarity import why_unknown

        use, texts = self.use, self.sentences.read()["text"].to_pylist()
        reason = why_unknown(use.checkpoint, self.language, texts, lambda: encoder_for(use, device))
        return {"reason": reason}


@dataclass(frozen=True, eq=False)
class Embed(Task):
    """One forward pass over a shard. It writes:

    ``sentences``: for those sampled for TwoNN, the ``vector``, and how the model read them.
    ``words``: each occurrence's ``word``, ``number``, ``vector`` and a column for each mix.
    ``pieces``: each occurrence's ``number``, its ``pieces``, and the share of them ``unknown``.
    ``every-word``: each word token's ``number`` (its row in the sample's tokens) and mixes.
    """

    version = 1
    stage = "embed"
    libraries = _LIBRARIES
    runs_on = "device"

    shard: Shard
    use: ModelUse
    words: bool
    """Without them, only the sentences for TwoNN are embedded."""
    every_word: bool = False

    @property
    def size(self) -> int:
        return self.shard.characters if self.words else self.shard.dimension_characters

    @cached_property
    def model(self) -> str:
        return self.use.name

    def run(self, device: str) -> Facts:
        shard, mixes = self._sentences(), dict(self.use.mixes) if self.words else {}
        occurrences, spans = _listed_words(shard["occurrences"], self.words)
        tokens, token_spans = _listed_words(shard["every_word"], self.every_word)
        found = encoder_for(self.use, device).embed(
            shard["text"].to_pylist(),
            np.concatenate([spans, token_spans]),
            {"vector": mean_of(self.use.layers)} | mixes,
            pooled=shard["dimension"].to_numpy(),
            reference=dict.fromkeys(mixes, shard["reference"].to_numpy()),
            tokens=shard["tokens"].to_pylist() if "tokens" in shard.column_names else None,
            whole_words=bool(self.use.mixes),
        )
        count, numbers = len(occurrences), {"number": occurrences.field("number")}
        if self.words:
            vectors = {name: to_column(matrix[:count]) for name, matrix in found.words.items()}
            self.write("words", pa.table({"word": occurrences.field("word")} | numbers | vectors))
            pieces = {"pieces": found.pieces[:count], "unknown": found.word_unknown[:count]}
            self.write("pieces", pa.table(numbers | pieces))
        if self.every_word:
            vectors = {name: to_column(found.words[name][count:]) for name in mixes}
            self.write("every-word", pa.table({"number": tokens.field("number")} | vectors))
        for name, moments in found.moments.items() if self.shard.has_reference else ():
            rows = [np.full_like(moments.mean, moments.count), moments.mean, moments.scatter]
            self.write(f"moments-{name}", matrix_table(np.vstack(rows).astype(np.float32)))
        sentences = {
            "reading": found.readings,
            "pieces": found.sentence_pieces,
            "unknown": found.sentence_unknown,
        }
        sampled = pa.table(sentences).filter(shard["dimension"])
        self.write("sentences", sampled.add_column(0, "vector", to_column(found.sentences)))
        return {}

    def moments(self, mix: str) -> Moments:
        """Of the pieces of the shard's reference sentences."""
        stored = table_matrix(self.read(f"moments-{mix}"))
        return Moments(int(stored[0, 0]), stored[1], stored[2:])

    def count_tokens(self) -> int:
        """The tokens that the model would read, found without its weights."""
        shard = self._sentences()
        if self.use.checkpoint.is_elmo:
            return len(pc.list_flatten(shard["tokens"]))
        tokenizer = tokenizer_of(self.use.checkpoint)
        texts = shard["text"].to_pylist()
        if self.use.mixes:
            cut = tokenizer.cut_at_words(texts, shard["tokens"].to_pylist())
        else:
            cut = tokenizer.cut(texts)
        pieces = sum(len(sentence.ids) for sentence in cut)
        return pieces + len(shard) * len(tokenizer.prefix + tokenizer.suffix)

    def _sentences(self) -> pa.Table:
        shard = self.shard.read()
        return shard if self.words else shard.filter(shard["dimension"])


def _listed_words(column: pa.ChunkedArray, wanted: bool) -> tuple[pa.StructArray, np.ndarray]:
    """The words of a shard's column of lists, and their (sentence, start, end) spans."""
    lists = column.combine_chunks()[: None if wanted else 0]
    words = lists.flatten()
    spans = [pc.list_parent_indices(lists), words.field("start"), words.field("end")]
    return words, np.column_stack(spans).astype(np.int64)
