"""Senses: each word's occurrences grouped by meaning, and the entropy of the groups' shares."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from equiplex.measures.measure import (
    REAL,
    WHOLE,
    WORD_SETTINGS,
    Findings,
    Measure,
    Quantity,
    column,
)
from equiplex.measures.polysemy import FromDirections, probe
from equiplex.numerics import Array
from equiplex.numerics.halves import retest_deviations, retest_units
from equiplex.numerics.intervals import Estimate, running_mean
from equiplex.numerics.senses import cluster_senses, sense_entropy, typicality
from equiplex.tasks.matching import running_table
from equiplex.tasks.models import word_model


@dataclass(frozen=True, eq=False)
class FindSenses(FromDirections):
    version = 4

    def measure(self) -> Findings:
        words = self.sample.read("words")
        counts = np.zeros(len(words), np.int64)
        bits, bits_again = np.full((2, len(words)), np.nan)
        senses = np.zeros(words["sampled"].to_numpy().sum(), np.int64)
        typical = np.zeros(len(senses))
        for word in self.words():
            found = cluster_senses(word.vectors)
            if word.retest:
                bits_again[word.word] = sense_entropy(found)
                continue
            counts[word.word], bits[word.word] = found.max() + 1, sense_entropy(found)
            senses[word.occurrences] = found
            typical[word.occurrences] = typicality(word.vectors, found)

        rows, weights = self.compared.choose(words)
        of_words = {
            "senses": pa.array(counts, mask=counts == 0),
            "sense_entropy": pa.array(bits, from_pandas=True),
        }
        return Findings(
            {"sense_entropy": self._estimate(bits, bits_again, rows, weights)},
            {"compared_words": len(rows)},
            {
                "words": pa.table(of_words),
                "occurrences": pa.table({"sense": senses, "typicality": typical}),
                "top_words": running_table({"sense_entropy": running_mean(bits[rows])}),
            },
        )

    def _estimate(self, bits: Array, bits_again: Array, rows: Array, weights: Array) -> Estimate:
        """The mean over the compared ``rows``. ``bits_again`` is NaN without a second sample.

        Another text would give each word other occurrences, and would have somewhat other words as
        its commonest. The error has both parts.
        """
        retested = np.flatnonzero(np.isfinite(bits_again[rows]))
        deviations = retest_deviations(bits[rows], weights, retested, bits_again[rows][retested])
        deviations += self.compared.choice_deviations(self.sample, bits)
        units = retest_units(len(rows), len(retested))
        return Estimate.of_splits(float(weights @ bits[rows]), deviations, units)


MEASURE = Measure(
    quantities=[
        Quantity(
            "sense_entropy",
            "sense entropy",
            "How widely a common word's uses are shared out among its senses, in bits: 0 for one "
            "sense, 1 for two equally common senses, and 2 for four",
            WORD_SETTINGS,
            method="the entropy of the shares of a word's senses, averaged over words. Senses are "
            "groups of occurrences, found in the vectors that polysemy uses by average linkage on "
            "cosine distance, after each vector is moved towards its nearest neighbours",
            validated=True,
            matched=True,
            word_column="sense_entropy",
        )
    ],
    tasks=lambda language: [FindSenses.of(language)],
    needs=["words"],
    models=word_model,
    mixes={"probe": probe},
    columns={
        "words": [
            column("senses", WHOLE, "Senses found among its sampled occurrences"),
            column("sense_entropy", REAL, "Entropy of those senses' shares, in bits"),
        ],
        "occurrences": [
            column("sense", WHOLE, "Its sense, numbered within the word from 0 for the commonest"),
            column("typicality", REAL, "Its mean cosine with the occurrences of its sense"),
        ],
    },
)
