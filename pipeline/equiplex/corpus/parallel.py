"""Which lines of a corpus translate each other.

Ids or positions say which lines *should* be translations, and lengths say whether they are: a line
that is longer than its neighbours in one language is so in the others too (Gale and Church 1993).
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

Array = NDArray[Any]

MOST_SLIPPED = 0.1
"""A language with a larger share of its lines out of step is not matched at all."""
_NEIGHBOURS = 15
_BLOCK = 50
_LEAST_CORRELATION = 0.5
_FREE = 0.4
"""The correlation of the lengths of a free translation."""
_PROOF, _CONFIRMATION = 5.5, 2.0
"""Standard errors by which lengths must correlate: to show a corpus parallel, and then a member."""
_SLIP_COST = 10.0
"""The evidence, as a log likelihood ratio, that it takes to fall out of step or back into it."""


@dataclass(frozen=True)
class Lines:
    """All of a language's records in corpus order, empty ones included."""

    ids: list[str] | None
    """None where the source has none."""
    lengths: Array
    """In characters."""


@dataclass(frozen=True)
class Matching:
    keys: dict[str, Array] = field(default_factory=dict)
    """For each parallel language, a 64-bit key for each record that its translations share.

    It is 0 for a line that is empty, out of step or without a partner.
    """
    reasons: dict[str, str] = field(default_factory=dict)
    """Why each of a parallel corpus's other languages could not be matched."""


def match_lines(lines: Mapping[str, Lines], mode: Literal["auto", "yes", "no"]) -> Matching:
    """Match the languages' lines by their ids, or else by their positions.

    Args:
        lines: each language's ids and lengths.
        mode: ``auto`` accepts a language only if its lengths prove it parallel; ``yes`` accepts it
            unless they prove it is not; ``no`` matches nothing.

    Returns:
        The keys, of which there are none if the corpus is not parallel.

    Example:
        >>> english, german = Lines(["a", "b"], np.array([9, 40])), Lines(["b"], np.array([44]))
        >>> keys = match_lines({"en": english, "de": german}, "yes").keys
        >>> (keys["en"] == keys["de"][0]).tolist()
        [False, True]
    """
    if mode == "no" or len(lines) < 2:
        return Matching()
    lines = dict(sorted(lines.items()))
    by_id = Matching()
    keys = {tag: _id_keys(some.ids) for tag, some in lines.items() if some.ids is not None}
    if len(keys) > 1:
        by_id = _match(lines, keys, trusting=mode == "yes")
    if len(by_id.keys) == len(lines):
        return by_id
    positions = _position_keys(max(len(some.lengths) for some in lines.values()))
    keys = {tag: positions[: len(some.lengths)] for tag, some in lines.items()}
    by_position = _match(lines, keys, trusting=mode == "yes" and not by_id.keys)
    return max(by_id, by_position, key=lambda found: (len(found.keys), len(found.reasons)))


def _id_keys(ids: list[str]) -> Array:
    """An id that comes again is told apart by how often it came before."""
    if len(set(ids)) < len(ids):
        seen: Counter[str] = Counter()
        numbered = []
        for name in ids:
            numbered.append(f"{name}\n{seen[name]}" if seen[name] else name)
            seen[name] += 1
        ids = numbered
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, ids)), np.uint64, len(ids))


def _position_keys(count: int) -> Array:
    """The SplitMix64 hash of each line's number."""
    keys = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0xD1342543DE82EF95)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys


def _match(lines: Mapping[str, Lines], keys: Mapping[str, Array], trusting: bool) -> Matching:
    """Compare each language with the most typical one, then with all that agreed with that one."""
    filled = {tag: lines[tag].lengths > 0 for tag in keys}
    distinct, slots = _numbered({tag: keys[tag][filled[tag]] for tag in keys})
    sizes = {tag: _relative_sizes(lines[tag].lengths[filled[tag]]) for tag in keys}

    def others(trusted: Mapping[str, Array]) -> dict[str, Array]:
        """For each line, the mean size of its trusted lines in other languages; NaN if none."""
        total, count = np.zeros((2, distinct), np.float32)
        for tag, kept in trusted.items():
            total[slots[tag]] += sizes[tag] * kept
            count[slots[tag]] += kept
        with np.errstate(invalid="ignore"):
            return {
                tag: (total[slots[tag]] - sizes[tag] * trusted.get(tag, 0))
                / (count[slots[tag]] - trusted.get(tag, 0))
                for tag in keys
            }

    everything = {tag: np.ones(len(sizes[tag]), bool) for tag in keys}
    expected = others(everything)
    shared = {tag: np.isfinite(expected[tag]) for tag in keys}
    agreement = {tag: np.nansum(sizes[tag] * expected[tag]) for tag in keys}
    anchor = max(keys, key=agreement.__getitem__)
    if len(keys) == 2:  # they agree equally, and English is more often the original
        anchor = min(keys, key=lambda tag: tag != "en")
    trusted = {anchor: everything[anchor]}
    for proof in (0, 0) if trusting else (_PROOF, _CONFIRMATION):
        expected = others(trusted)
        steps = {tag: _in_step(sizes[tag], expected[tag], proof) for tag in keys}
        trusted = {tag: steps[tag] for tag in keys if steps[tag].any()}
        trusted.setdefault(anchor, everything[anchor])
        if len(trusted) < 2 and not trusting:
            return Matching()

    reasons = {tag: "its lines have no ids, and the others' do" for tag in lines if tag not in keys}
    for tag in keys:
        slipped = np.flatnonzero(~steps[tag] & shared[tag])
        if not shared[tag].any():
            reasons[tag] = "it shares no line with another language"
        elif len(slipped) > MOST_SLIPPED * shared[tag].sum():
            row, ids = np.flatnonzero(filled[tag])[slipped[0]], lines[tag].ids
            reasons[tag] = (
                f"{len(slipped):,} of its lines are out of step with the other languages', "
                f"from about line {row + 1:,}" + (f" (id {ids[row]})" if ids else "")
            )
    trusted = {tag: steps[tag] for tag in keys if tag not in reasons}
    partners, matched = others(trusted), {}
    for tag in trusted:
        rows = np.flatnonzero(filled[tag])[steps[tag] & np.isfinite(partners[tag])]
        if len(rows):
            matched[tag] = np.zeros(len(keys[tag]), np.uint64)
            matched[tag][rows] = keys[tag][rows]
        else:
            reasons[tag] = "no other language is in step with it"
    return Matching(matched, reasons)


def _numbered(keys: Mapping[str, Array]) -> tuple[int, dict[str, Array]]:
    """How many distinct keys there are, and each key's place among them."""
    distinct = np.concatenate(list(keys.values()))
    distinct.sort()  # np.unique would take many times as long, and more memory
    distinct = np.delete(distinct, np.flatnonzero(distinct[1:] == distinct[:-1]))
    return len(distinct), {tag: places_among(distinct, own) for tag, own in keys.items()}


def places_among(ascending: Array, keys: Array) -> Array:
    """As ``np.searchsorted``, which is far quicker for millions of keys if they come in order."""
    order = np.argsort(keys)
    places = np.empty(len(keys), np.min_scalar_type(len(ascending)))
    places[order] = np.searchsorted(ascending, keys[order])
    return places


def _relative_sizes(lengths: Array) -> Array:
    """How much longer each line is than its neighbours, in standard deviations of log length.

    Files that merely drift alike, or are both sorted by length, then do not correlate.
    """
    logs, places = np.log(lengths), np.arange(len(lengths))
    first = np.maximum(places - _NEIGHBOURS, 0)
    stop = np.minimum(places + _NEIGHBOURS + 1, len(logs))
    running = np.concatenate([[0], np.cumsum(logs)])
    sizes = logs - (running[stop] - running[first]) / (stop - first)
    if len(sizes) < 2 or sizes.std() < 0.06:  # too even to tell anything
        return np.zeros(len(sizes), np.float32)
    return np.asarray(np.clip(sizes / sizes.std(), -2.5, 2.5), np.float32)


def _in_step(sizes: Array, expected: Array, proof: float) -> Array:
    """Which lines lie in stretches whose sizes follow the ``expected`` ones (NaN if unknown).

    None does unless together they correlate by ``proof`` standard errors; 0 asks for no proof.
    """
    known = np.isfinite(expected)
    own, other = sizes[known], expected[known]
    if len(own) < 8 or not own.any() or other.std() < 1e-6:
        return np.full(len(sizes), not proof)
    other = other / other.std()
    block = min(_BLOCK, len(own))
    blocks = _correlation(*(x[: len(x) // block * block].reshape(-1, block) for x in (own, other)))
    close = blocks[blocks > _LEAST_CORRELATION]
    related = len(close) > 0.02 * len(blocks)
    if not related and proof == _PROOF:
        return np.zeros(len(sizes), bool)
    usual = min(float(np.median(close)), 0.95) if related else _FREE
    in_place = _likelihood(own, other, usual)
    kept = _favoured(in_place)
    # A short slip shows sooner against the very shift that it makes than against any line.
    for shift in (-2, -1, 1, 2):
        kept &= _favoured(in_place - _likelihood(own, np.roll(other, shift), usual))
    if proof and _standard_errors(own[kept], other[kept]) <= proof:
        return np.zeros(len(sizes), bool)
    return np.asarray(kept[np.maximum(np.cumsum(known) - 1, 0)])  # the rest go with a neighbour


def _likelihood(own: Array, other: Array, usual: float) -> Array:
    """The log of how much likelier each size is for a translation than for an unrelated line."""
    ratio = np.full_like(own, 0.03)  # a few translations may have any length
    for share, rho in ((0.75, usual), (0.22, _FREE)):
        noise = 1 - rho**2
        ratio += share * np.exp(own**2 / 2 - (own - rho * other) ** 2 / (2 * noise)) / noise**0.5
    return np.asarray(np.log(ratio))


def _favoured(evidence: Array) -> Array:
    """Viterbi's algorithm from both ends. Lines near the edge of a slip are given up too."""
    running = np.cumsum(np.append(0.0, evidence), dtype=np.float64)
    if np.max(np.maximum.accumulate(running) - running) < _SLIP_COST:
        return np.ones(len(evidence), bool)
    support = _carried(evidence) + _carried(evidence[::-1])[::-1] - evidence
    return np.asarray(support > _SLIP_COST / 4)


def _carried(evidence: Array) -> Array:
    """The lead of "in step" over "out of step" at each line, given the lines up to it."""
    cost = _SLIP_COST
    leads = accumulate(
        evidence.data,  # gives one number at a time, where a list would hold them all
        lambda lead, line: line + (cost if lead > cost else -cost if lead < -cost else lead),
        initial=cost / 2,
    )
    return np.fromiter(leads, np.float32, len(evidence) + 1)[1:]


def _standard_errors(own: Array, other: Array) -> float:
    """How far beyond chance the sizes correlate; 0 if the files merely share a rhythm."""
    if len(own) < 8:
        return 0.0
    rho = min(float(_correlation(own, other)), 0.999)
    shifted = max(float(_correlation(own, np.roll(other, lag))) for lag in range(1, 7))
    return float(np.arctanh(rho) * np.sqrt(len(own) - 3)) if shifted < 0.85 * rho else 0.0


def _correlation(a: Array, b: Array) -> Array:
    """Pearson's, along the last axis; 0 where either is constant."""
    a, b = a - a.mean(axis=-1, keepdims=True), b - b.mean(axis=-1, keepdims=True)
    scale = np.sqrt((a * a).sum(axis=-1) * (b * b).sum(axis=-1))
    return np.asarray((a * b).sum(axis=-1) / np.maximum(scale, 1e-12))
