"""Topographic similarity: how well distances between messages follow those between meanings."""

from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np
from rapidfuzz.distance import Hamming, Levenshtein
from rapidfuzz.process import cdist as sequence_distances
from scipy.spatial.distance import cdist

from equiplex.errors import InputError, NotEstimableError, first_line
from equiplex.limits import MAX_TOPSIM_ITEMS
from equiplex.numerics.arguments import as_list, require_choice
from equiplex.numerics.cores import in_parallel
from equiplex.numerics.distances import Array, as_points

_ROWS = 128
_PAIRS = 2**19
"""Distances that one core works on at a time."""
_MOST_CUTS = 127  # so that a range's number fits a byte
_SEQUENCE_METRICS = ("hamming", "levenshtein", "normalized_levenshtein")
_VECTOR_METRICS = ("euclidean", "cosine", "cityblock", "jaccard")


def topsim(
    meanings: Sequence[Any] | Array,
    messages: Sequence[Any] | Array,
    meaning_metric: str = "hamming",
    message_metric: str = "levenshtein",
) -> float:
    """Spearman's correlation between the pairwise distances of meanings and of their messages.

    Args:
        meanings: n items, each a string, a sequence of symbols or a row of numbers. Lists, arrays,
            torch tensors and pandas objects give the same result.
        messages: n such items, in the same order.
        meaning_metric: ``hamming``, ``levenshtein`` or ``normalized_levenshtein`` (divided by the
            mean of the two lengths, as in the EGG toolkit). Rows of numbers also take
            ``euclidean``, ``cosine``, ``cityblock`` or ``jaccard``.
        message_metric: the same, for the messages.

    Returns:
        The correlation over the n (n - 1) / 2 pairs, from -1 to 1.

    Raises:
        ValueError: for arguments that cannot be used, or if one side's distances are all equal.

    Example:
        >>> round(topsim([[0, 0], [0, 1], [1, 1]], ["aa", "ab", "bb"]), 2)
        1.0
    """
    require_choice(meaning_metric, "meaning_metric", _SEQUENCE_METRICS + _VECTOR_METRICS)
    require_choice(message_metric, "message_metric", _SEQUENCE_METRICS + _VECTOR_METRICS)
    meanings, messages = as_list(meanings, "meanings"), as_list(messages, "messages")
    if len(meanings) != len(messages):
        raise InputError(f"there are {len(meanings)} meanings but {len(messages)} messages")
    if not 3 <= len(meanings) <= MAX_TOPSIM_ITEMS:
        raise InputError(f"TopSim takes 3 to {MAX_TOPSIM_ITEMS:,} items, not {len(meanings):,}")
    # One side at a time, since the pairs of 20,000 items take 1.6 GB in float64.
    a = _centred_ranks(_pairwise(meanings, meaning_metric)).astype(np.int32, copy=False)
    b = _centred_ranks(_pairwise(messages, message_metric))
    products = np.zeros(3)
    for part in _parts(a):
        x, y = a[part].astype(np.float64), b[part].astype(np.float64)
        products += x @ x, y @ y, x @ y
    for name, squares in (("meanings", products[0]), ("messages", products[1])):
        if not squares:
            raise NotEstimableError(f"all {name} are equally far apart, so TopSim is undefined")
    return float(np.clip(products[2] / np.sqrt(products[0] * products[1]), -1, 1))


def _pairwise(items: Any, metric: str) -> Array:
    """Each pair's distance, in the order of SciPy's ``pdist``."""
    if metric in _VECTOR_METRICS:
        items = as_points(items)
    else:
        items = _as_strings(items)
        lengths = np.array([len(item) for item in items])
        if metric == "hamming" and np.ptp(lengths):
            raise InputError("Hamming distance needs items of equal length")

    n, is_whole = len(items), metric in ("hamming", "levenshtein")
    distances = np.empty(n * (n - 1) // 2, np.int32 if is_whole else np.float64)

    def fill(top: int) -> None:
        some, later = items[top : top + _ROWS], items[top:]
        D: Array
        if metric in _VECTOR_METRICS:
            D = cdist(some, later, metric)
        else:
            scorer = Hamming.distance if metric == "hamming" else Levenshtein.distance
            D = sequence_distances(some, later, scorer=scorer, dtype=np.int32)
        if metric == "normalized_levenshtein":
            D = D / np.maximum((lengths[top : top + _ROWS, None] + lengths[top:]) / 2, 0.5)
        found, start = D[np.triu(np.ones(D.shape, bool), 1)], top * (2 * n - top - 1) // 2
        if np.isnan(found).any():
            raise InputError(f"the {metric} distance is undefined for a vector of zeros")
        distances[start : start + len(found)] = found

    in_parallel(fill, range(0, n, _ROWS))
    return distances


def _as_strings(items: Any) -> list[str]:
    """Sequences of any symbols, spelled with one character for each distinct symbol."""
    alphabet: dict[Any, str] = {}
    try:
        rows = [row.tolist() if hasattr(row, "tolist") else row for row in items]
        strings = ["".join(alphabet.setdefault(s, chr(len(alphabet))) for s in row) for row in rows]
    except TypeError as error:
        raise InputError(f"each item must be a sequence of symbols: {first_line(error)}") from error
    if any(isinstance(row, Mapping | Set) for row in rows):
        raise InputError("each item must be a sequence of symbols, not a dictionary or a set")
    if any((symbol == symbol) is not True for symbol in map(_plain, alphabet)):
        raise InputError("the items hold NaN")
    return strings


def _plain(symbol: Any) -> Any:
    return symbol.item() if isinstance(symbol, np.generic) else symbol


def _parts(values: Array) -> list[slice]:
    return [slice(start, start + _PAIRS) for start in range(0, len(values), _PAIRS)]


def _centred_ranks(values: Array) -> Array:
    """Replaces each value by twice its rank less the mean: a whole number, even where ties share.

    Whole numbers are counted. Others are sorted, one range of values at a time to spare memory.
    """
    n = len(values)

    def ranks(counts: Array, below: int = 0) -> Array:
        return np.asarray(2 * (below + np.cumsum(counts)) - counts - n)

    if values.dtype.kind == "i":
        size = values.max() + 1
        table = ranks(np.sum([np.bincount(values[p], minlength=size) for p in _parts(values)], 0))
        in_parallel(lambda part: np.copyto(values[part], table[values[part]]), _parts(values))
        return values

    # A value that is a cut has a range to itself, so that no tie makes a long range to sort.
    drawn = np.sort(values[np.random.default_rng(0).integers(n, size=100 * _MOST_CUTS)])
    cuts = np.unique(drawn[:: len(drawn) // min(1 + n // _PAIRS, _MOST_CUTS)][1:])
    edges = np.column_stack([cuts, np.nextafter(cuts, np.inf)]).ravel()
    ranges = np.empty(n, np.uint8)

    def place(part: slice) -> Array:
        ranges[part] = np.searchsorted(edges, values[part], "right")
        return np.bincount(ranges[part], minlength=len(edges) + 1)

    sizes = np.sum(in_parallel(place, _parts(values)), axis=0)

    def rank(number: int) -> None:
        below, parts = sizes[:number].sum(), _parts(values)
        if number % 2:
            for part in parts:
                values[part][ranges[part] == number] = ranks(sizes[number, None], below)[0]
        else:
            own = np.concatenate([p.start + np.flatnonzero(ranges[p] == number) for p in parts])
            _, level, counts = np.unique(values[own], return_inverse=True, return_counts=True)
            values[own] = ranks(counts, below)[level]

    for start in range(0, len(sizes), 8):  # each range in hand takes memory
        in_parallel(rank, [k for k in range(start, len(sizes))[:8] if sizes[k]])
    return values
