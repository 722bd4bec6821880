"""Sampling error from splitting a text in two, many times over.

Half the difference between a statistic on the two halves of a text varies as much as the
statistic would over other texts of the full size. What is split are *units*: documents where they
are known, and otherwise sentences. A unit's side follows from its hash alone, so translations of
one document fall on the same side, and the error that two languages share cancels in their
difference.
"""

import numpy as np

from equiplex.numerics import Array

SPLITS = 256
_FEWEST_RETESTS = 10


def scrambled(hashes: Array, seed: int) -> Array:
    """Other 64-bit hashes for each ``seed``, by the SplitMix64 generator."""
    bits = np.asarray(hashes, np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits


def sides(units: Array) -> Array:
    """(units, SPLITS) of +1 and -1: the half that each unit's 64-bit hash falls in."""
    bits = np.column_stack([scrambled(units, seed) for seed in range(SPLITS // 64)])
    return np.unpackbits(bits.astype("<u8").view(np.uint8), axis=1).astype(np.float32) * 2 - 1


def deviations_of_sum(shares: Array, units: Array) -> Array:
    """(SPLITS,) deviations of a statistic whose error is the sum of its items' ``shares``.

    For a mean of n values, an item's share is its distance from the mean, divided by n.
    """
    distinct, index = np.unique(units, return_inverse=True)
    return np.asarray(np.bincount(index, shares) @ sides(distinct))


def retest_deviations(values: Array, weights: Array, retested: Array, again: Array) -> Array:
    """(SPLITS, ...) deviations of a weighted mean of words' ``values``, which are (words, ...).

    This is for values that change with the number of occurrences, and so cannot be had from a half.
    The words at the indices ``retested`` gave the values ``again`` on a second sample, which shows
    how much a word's value owes to chance. Where too few have one, all the variation between words
    is put down to chance, which errs on the wide side.
    """
    if len(retested) >= _FEWEST_RETESTS:
        noise = (values[retested] - again) / np.sqrt(2)
    else:
        noise = (values - weights @ values) * np.sqrt(len(values) / max(len(values) - 1, 1))
    signs = sides(np.arange(len(noise))).T
    return np.asarray(signs @ noise * np.sqrt(weights @ weights / len(noise)))


def retest_units(words: int, retested: int) -> int:
    """The number of words that ``retest_deviations`` rest on."""
    return retested if retested >= _FEWEST_RETESTS else words


def degrees_of_freedom(units: int) -> int:
    """Of an error from so many independent units; the finite number of splits costs some too."""
    return max(1, round(1 / (1 / max(units - 1, 1) + 1 / SPLITS)))
