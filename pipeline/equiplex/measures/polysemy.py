"""Polysemy: how unlike each other a word's occurrences are."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from equiplex.encoders.catalog import Checkpoint, Mix
from equiplex.measures import pieces
from equiplex.measures.language import Language
from equiplex.measures.measure import (
    REAL,
    WORD_SETTINGS,
    Findings,
    Measure,
    MeasureTask,
    Quantity,
    column,
)
from equiplex.numerics import Array
from equiplex.numerics.halves import SPLITS, sides
from equiplex.numerics.intervals import Estimate, running_mean
from equiplex.numerics.moments import Moments
from equiplex.numerics.polysemy import PROBE, Frame, polysemy
from equiplex.tasks.arrays import matrix_table, table_matrix
from equiplex.tasks.embed import Embed
from equiplex.tasks.group import Group, WordVectors
from equiplex.tasks.matching import ComparedWords, running_table
from equiplex.tasks.models import word_model
from equiplex.tasks.sample import Sample
from equiplex.tasks.task import Facts, Task

_LAYERS = ", ".join(f"{weight:+} times layer {twelfths}" for twelfths, weight in PROBE)


def probe(model: Checkpoint) -> Mix:
    """The probe's layers in this model. In a shallow one, the layer taken away stays the lowest."""
    added = [(model.layer_at(twelfths), weight) for twelfths, weight in PROBE if weight > 0]
    below = max(min(layer for layer, _ in added) - 1, 0)
    taken = [(min(model.layer_at(n), below), weight) for n, weight in PROBE if weight < 0]
    return (*added, *taken)


@dataclass(frozen=True, eq=False)
class FindFrame(Task):
    """The directions in which a language's probe vectors are compared."""

    version = 1

    embeddings: tuple[Embed, ...]

    @classmethod
    def of(cls, language: Language) -> FindFrame:
        tasks = language.word_vectors.embeddings
        return cls(language.work, tuple(task for task in tasks if task.shard.has_reference))

    def run(self, _: None) -> Facts:
        parts = [task.moments("probe") for task in self.embeddings]
        frame = Frame.of(Moments.merged(parts, len(parts[0].mean)))
        self.write("frame", matrix_table(np.column_stack([frame.mean, frame.axes])))
        return {}

    def frame(self) -> Frame:
        stored = table_matrix(self.read("frame"))
        return Frame(stored[:, 0], stored[:, 1:])


@dataclass(frozen=True, eq=False)
class FromDirections(MeasureTask):
    """A measure of each word's occurrences, as directions in the language's frame."""

    sample: Sample
    vectors: Group
    frame: FindFrame
    compared: ComparedWords

    @classmethod
    def of(cls, language: Language) -> Self:
        vectors, frame = language.word_vectors, FindFrame.of(language)
        return cls(language.work, language.sample, vectors, frame, language.corpus.compared)

    def words(self) -> Iterator[WordVectors]:
        """Each sample of each word, with directions as its vectors."""
        frame = self.frame.frame()
        for partition in self.vectors.partitions:
            yield from self.vectors.words(partition, "probe", frame.directions)


@dataclass(frozen=True, eq=False)
class Polysemy(FromDirections):
    version = 3

    def measure(self) -> Findings:
        words = self.sample.read("words")
        units = self.sample.read("occurrences")["unit"].to_numpy()
        rows, weights = self.compared.choose(words)
        place = {row: index for index, row in enumerate(rows.tolist())}
        scores, in_halves = np.full(len(words), np.nan), np.zeros((2, SPLITS, len(rows)))
        for word in self.words():
            if word.retest:
                continue
            (scores[word.word],) = polysemy(word.vectors, np.ones((1, len(word.vectors)), bool))
            if word.word in place:
                side = sides(units[word.occurrences]).T > 0
                halves = polysemy(word.vectors, np.concatenate([side, ~side]))
                in_halves[:, :, place[word.word]] = halves.reshape(2, SPLITS)

        one, other = _mean_of_known(in_halves, weights)
        deviations = (one - other) / 2 + self.compared.choice_deviations(self.sample, scores)
        value = weights @ scores[rows]
        return Findings(
            {"polysemy": Estimate.of_splits(value, deviations, self.sample.facts["units"])},
            {"compared_words": len(rows)},
            {
                "words": pa.table({"polysemy": pa.array(scores, from_pandas=True)}),
                "top_words": running_table({"polysemy": running_mean(scores[rows])}),
            },
        )


def _mean_of_known(values: Array, weights: Array) -> Array:
    """The weighted mean along the last axis, of the values that are not NaN."""
    weights = weights * np.isfinite(values)
    total = weights.sum(axis=-1)
    return np.asarray(np.nansum(values * weights, axis=-1) / np.where(total > 0, total, np.nan))


def _tasks(language: Language) -> list[MeasureTask]:
    work, sample, compared = language.work, language.sample, language.corpus.compared
    embeddings = language.word_vectors.embeddings
    return [Polysemy.of(language), pieces.CountPieces(work, sample, embeddings, compared)]


MEASURE = Measure(
    quantities=[
        Quantity(
            "polysemy",
            "polysemy",
            "How unlike each other a common word's uses are: 0 if they are all alike, and about 1 "
            "if they differ as much as any two words do",
            WORD_SETTINGS,
            method="one less the mean cosine between a word's occurrences, averaged over words. An "
            f"occurrence is a weighted sum of the model's layers ({_LAYERS}, in twelfths of its "
            "depth), standardised and projected on principal directions of the language's tokens",
            validated=True,
            matched=True,
            averaged=True,
            word_column="polysemy",
            most=2.0,
        )
    ],
    tasks=_tasks,
    needs=["words"],
    models=word_model,
    mixes={"probe": probe},
    columns=pieces.COLUMNS
    | {
        "words": [
            column("polysemy", REAL, "One less the mean cosine between its occurrences"),
            *pieces.COLUMNS["words"],
        ]
    },
)
