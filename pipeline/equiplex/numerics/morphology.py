"""How much a text's words and their order carry, with no model.

Word entropy and the type-token ratio count forms (Bentz et al. 2016). Word structure and word order
ask how much worse the text compresses once that part of it is destroyed (Koplenig et al. 2017).
"""

import lzma
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from equiplex.numerics import Array
from equiplex.numerics.cores import in_parallel
from equiplex.numerics.halves import deviations_of_sum
from equiplex.numerics.intervals import Estimate
from equiplex.numerics.jackknife import entropy_mass, from_omissions

_STEP = 4
_LZMA = [{"id": lzma.FILTER_LZMA1, "preset": 6, "pb": 0, "dict_size": 1 << 21}]


def count_forms(words: Array, units: Array, sizes: Array) -> tuple[Estimate, Estimate]:
    """The entropy of the word forms in bits, and the type-token ratio.

    Args:
        words: (n,) each token's word number.
        units: (n,) the hash of each token's document or sentence.
        sizes: (n,) how much of the sample's fixed size each token takes up: 1 in a sample of so
            many tokens, and its share of its line in a sample of so many lines.

    Example:
        >>> entropy, ratio = count_forms(np.array([0, 1, 0, 2]), np.arange(4), np.ones(4))
        >>> entropy.value, ratio.value
        (1.5, 0.75)
    """
    distinct, unit = np.unique(units, return_inverse=True)
    tokens = len(words)
    left = np.maximum(tokens - np.bincount(unit), 1)
    mass, masses = entropy_mass(words, unit, np.ones(tokens), len(distinct))
    entropy, entropies = np.log2(tokens) - mass / tokens, np.log2(left) - masses / left

    word, owner = np.divmod(np.unique(words * np.int64(len(distinct)) + unit), len(distinct))
    owners = np.bincount(word)
    types = np.count_nonzero(owners)
    ratios = (types - np.bincount(owner, owners[word] == 1)) / left
    size = np.bincount(unit, sizes)
    return (
        from_omissions(entropy, entropies, distinct, size),
        from_omissions(types / tokens, ratios, distinct, size),
    )


def compression_growth(
    vocabulary: Sequence[str], words: Array, sentences: Array, units: Array, seed: int
) -> tuple[Estimate, Estimate]:
    """Word structure and word order: the shares by which the compressed text grows without them.

    Args:
        vocabulary: the spelling of each word number.
        words: (n,) each token's word number, in the order of the text.
        sentences: (n,) each token's sentence number, ascending.
        units: (n,) the hash of each token's document or sentence.
        seed: of the random spellings and orders.
    """
    rng = np.random.default_rng(seed)
    # Words and letters are numbered as they come, so that neither script nor cipher matters.
    used = list(dict.fromkeys(words.tolist()))
    number = np.zeros(len(vocabulary), np.int64)
    number[used] = np.arange(len(used))
    words, spellings = number[words], _recoded([vocabulary[word] for word in used])
    shuffled = words[np.lexsort((rng.random(len(words)), sentences))]
    plain, masked = np.array(spellings, object), np.array(_masked(spellings, rng), object)
    last = np.diff(sentences, append=-1) != 0
    spaces = np.where(last, "\1", "\0").astype(object)
    versions = plain[words], masked[words], plain[shuffled]
    texts = ["".join(version + spaces).encode() for version in versions]
    original, *destroyed = in_parallel(_sentence_costs, texts)
    found = []
    for costs in destroyed:
        # The first sentences cost most, wherever they come from; compare each with its neighbours.
        window = max(len(costs) // 8, 8)
        usual = uniform_filter1d(costs, window) / uniform_filter1d(original, window)
        deviations = deviations_of_sum((costs - usual * original) / original.sum(), units[last])
        growth = costs.sum() / original.sum() - 1
        found.append(Estimate.of_splits(growth, deviations, len(np.unique(units))))
    return found[0], found[1]


def _sentence_costs(text: bytes) -> Array:
    """The compressed bytes that each sentence takes, seen by decompressing a few at a time."""
    packed = lzma.compress(text, lzma.FORMAT_RAW, filters=_LZMA)
    unpack = lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=_LZMA).decompress
    starts = range(0, len(packed), _STEP)
    restored = np.cumsum([len(unpack(packed[start : start + _STEP])) for start in starts])
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == 1)[:-1] + 1
    spent = np.interp(ends, restored, np.array(starts) + _STEP)
    return np.asarray(np.diff(spent, prepend=0, append=len(packed)))


def _recoded(spellings: list[str]) -> list[str]:
    """With the commonest letters as the lowest code points, which take one byte in any script."""
    letters = [letter for letter, _ in Counter("".join(spellings)).most_common()]
    table = {ord(letter): 2 + min(rank, 50_000) for rank, letter in enumerate(letters)}
    return [spelling.translate(table) for spelling in spellings]


def _masked(spellings: list[str], rng: np.random.Generator) -> list[str]:
    """For each word a random string of its length that no other word has."""
    letters = np.frombuffer("".join(spellings).encode("utf-32-le"), "<u4")
    ends = np.cumsum([len(spelling) for spelling in spellings]).tolist()
    masks = [spelling if len(spelling) == 1 else "" for spelling in spellings]
    taken = set(masks)
    for attempts_left in range(20, -1, -1):  # a tiny alphabet may have no string to spare
        drawn = rng.choice(letters, len(letters)).tobytes().decode("utf-32-le")
        waiting = [word for word, mask in enumerate(masks) if not mask]
        if not waiting:
            break
        for word in waiting:
            mask = drawn[ends[word] - len(spellings[word]) : ends[word]]
            if mask not in taken or not attempts_left:
                masks[word] = mask
                taken.add(mask)
    return masks
