"""Form against meaning, where a token's meaning is read from the words that translate it."""

from collections.abc import Iterable, Sequence

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from equiplex.numerics import Array
from equiplex.numerics.intervals import Estimate
from equiplex.numerics.jackknife import entropy_mass, from_omissions
from equiplex.numerics.links import Links
from equiplex.numerics.moments import Moments
from equiplex.numerics.polysemy import Frame

_DIRECTIONS = 256
_TYPICAL_BYTE = 24


def shared_frames(pivots: Sequence[Moments]) -> list[Frame]:
    """For each pivot a frame that standardises its vectors, and then has the axes of them all."""
    spreads = [np.sqrt(np.diag(some.scatter) / max(some.count, 1)) for some in pivots]
    scales = [np.divide(1, some, out=np.zeros_like(some), where=some > 0) for some in spreads]
    correlations = sum(
        some.scatter / max(some.count, 1) * np.outer(scale, scale)
        for some, scale in zip(pivots, scales, strict=True)
    )
    axes = np.linalg.eigh(correlations)[1][:, -_DIRECTIONS:]
    return [
        Frame(some.mean.astype(np.float32), (axes * scale[:, None]).astype(np.float32))
        for some, scale in zip(pivots, scales, strict=True)
    ]


def as_bytes(directions: Array) -> Array:
    """Vectors of length 1 in a byte a number, since every language reads all the pivots'."""
    scaled = directions * (_TYPICAL_BYTE * np.sqrt(directions.shape[1]))
    return np.asarray(np.clip(np.rint(scaled), -127, 127), np.int8)


def token_meanings(tokens: int, pivots: Iterable[tuple[Links, Array]]) -> Array:
    """(tokens, d): the sum of each token's partners' vectors, weighted by the links.

    Each pivot comes with the (n, d) vectors of its first n tokens. Links beyond those, or beyond
    the first ``tokens`` of the language, are passed over.
    """
    total = None
    for links, vectors in pivots:
        if total is None:
            total = np.zeros((tokens, vectors.shape[1]), np.float32)
        _lend(total, links.own, links.partner, links.probability, vectors)
    return np.zeros((tokens, 1), np.float32) if total is None else total


@njit(cache=True, nogil=True)
def _lend(total: Array, own: Array, partner: Array, probability: Array, vectors: Array) -> None:
    """A sparse product would first copy all the pivot's vectors from bytes to floats."""
    for link in range(len(own)):
        if own[link] < len(total) and partner[link] < len(vectors):
            meaning, lent, weight = total[own[link]], vectors[partner[link]], probability[link]
            for k in range(len(meaning)):
                meaning[k] += weight * np.float32(lent[k])


def translated_polysemy(
    meanings: Array, words: Array, sentences: Array, units: Array
) -> tuple[Estimate | None, dict[int, float]]:
    """One less the mean cosine between the meanings of a word's tokens in different sentences.

    Args:
        meanings: (n, d) from ``token_meanings``. A token whose row is zero has no links.
        words: (n,) each token's word number.
        sentences: (n,) each token's sentence number.
        units: (n,) the hash of each token's document or sentence.

    Returns:
        The mean over the tokens, and the score of each word that has links in two sentences.

    Example:
        >>> meanings, words = np.array([[1.0, 0], [0, 1], [3, 4], [6, 8]]), np.array([0, 0, 1, 1])
        >>> mean, scores = translated_polysemy(meanings, words, np.arange(4), np.arange(4))
        >>> round(mean.value, 3), round(scores[0], 3), round(scores[1], 3)
        (0.5, 1.0, 0.0)
    """
    distinct, unit = np.unique(units, return_inverse=True)
    norms = np.sqrt(_squares(meanings))
    linked = np.flatnonzero(norms)
    # Add up the tokens of a word in a sentence, those in a unit, and all of them.
    first, in_sentence = _grouping(words[linked], sentences[linked])
    places = in_sentence.indices
    sums = (
        csr_array(
            (1 / norms[linked[places]], linked[places], in_sentence.indptr),
            (len(first), len(words)),
        )
        @ meanings
    )
    counts = np.diff(in_sentence.indptr).astype(float)
    tallies = np.column_stack([counts, counts**2, _squares(sums)])
    word, unit_of = words[linked[first]], unit[linked[first]]
    first, in_unit = _grouping(word, unit_of)
    sums, tallies, word, unit_of = in_unit @ sums, in_unit @ tallies, word[first], unit_of[first]
    first, in_word = _grouping(word, np.zeros_like(word))
    word_sums, word_tallies = in_word @ sums, in_word @ tallies

    scores, weights = _scores(word_sums, word_tallies)
    if not weights.any():
        return None, {}
    row = np.searchsorted(word[first], word)
    scores_left, weights_left = _scores(word_sums[row] - sums, word_tallies[row] - tallies)
    lost = np.bincount(unit_of, (scores * weights)[row] - scores_left * weights_left, len(distinct))
    lost_weight = np.bincount(unit_of, weights[row] - weights_left, len(distinct))
    total, weight = scores @ weights, weights.sum()
    with np.errstate(invalid="ignore", divide="ignore"):
        without = (total - lost) / (weight - lost_weight)
    mean = from_omissions(total / weight, without, distinct, _lines_in(unit, sentences))
    scored = weights > 0
    return mean, dict(zip(word[first][scored].tolist(), scores[scored].tolist(), strict=True))


def mean_without_each(
    meanings: Array, pivots: Iterable[tuple[Links, Array]], words: Array, sentences: Array
) -> list[float | None]:
    """The mean of ``translated_polysemy`` with each of the ``pivots`` of ``meanings`` left out.

    It is None for a pivot without which no word has a score.
    """
    first, in_sentence = _grouping(words, sentences)
    in_word = _grouping(words[first], np.zeros_like(first))[1]
    members, means = in_sentence.indices, []
    for pivot in pivots:
        rest = token_meanings(len(words), [pivot])
        norms = np.sqrt(_squares(np.subtract(meanings, rest, out=rest)))
        in_sentence.data = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)[members]
        sums = in_sentence @ rest
        counts = np.add.reduceat((norms > 0)[members].astype(float), in_sentence.indptr[:-1])
        tallies = np.column_stack([counts, counts**2, _squares(sums)])
        scores, weights = _scores(in_word @ sums, in_word @ tallies)
        means.append(float(scores @ weights / weights.sum()) if weights.any() else None)
    return means


def forms_per_meaning(
    pivots: Iterable[tuple[Links, Array]], words: Array, sentences: Array, units: Array
) -> Estimate:
    """How many equally common forms translate one pivot word: 2 to the conditional entropy.

    Each pivot comes with its tokens' stems. The other arguments are as for
    ``translated_polysemy``; links beyond their tokens are passed over.
    """
    distinct, unit = np.unique(units, return_inverse=True)
    entropies = []
    for links, stems in pivots:
        kept = links.own < len(words)
        own, meaning = links.own[kept], stems[links.partner[kept]].astype(np.int64)
        weights = links.probability[kept].astype(float)
        pair = np.unique(meaning * (words.max() + 1) + words[own], return_inverse=True)[1]
        masses = [
            np.append(*entropy_mass(x, unit[own], weights, len(distinct))) for x in (meaning, pair)
        ]
        totals = weights.sum() - np.append(0, np.bincount(unit[own], weights, len(distinct)))
        entropies.append((masses[0] - masses[1]) / np.maximum(totals, 1e-6))
    forms = 2 ** np.mean(entropies, axis=0)  # on all the text, and then without each unit
    return from_omissions(forms[0], forms[1:], distinct, _lines_in(unit, sentences))


def _grouping(major: Array, minor: Array) -> tuple[Array, csr_array]:
    """A member of each group of equal keys, in their order, and the matrix that adds groups up."""
    keys = major.astype(np.int64) << 32 | minor
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    members = np.ones(len(keys), np.float32), order, np.append(starts, len(keys))
    return order[starts], csr_array(members, shape=(len(starts), len(keys)))


def _scores(sums: Array, tallies: Array) -> tuple[Array, Array]:
    """Each word's score and its number of tokens, or 0 where they are all in one sentence."""
    tokens, pairs_within, products_within = tallies.T
    pairs = tokens**2 - pairs_within
    cosines = (_squares(sums) - products_within) / np.maximum(pairs, 1)
    return np.clip(1 - cosines, 0, 2), tokens * (pairs > 0)


def _squares(vectors: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", vectors, vectors))


def _lines_in(unit: Array, sentences: Array) -> Array:
    return np.bincount(unit[np.unique(sentences, return_index=True)[1]])
