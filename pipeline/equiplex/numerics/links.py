"""The links from a language's tokens to a pivot's, and how far they beat chance."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from equiplex.numerics.alignment import Array, Text, link_words
from equiplex.numerics.cores import in_parallel

STEM_LETTERS = 5
LONGEST_LINE = 400
"""Lines of more words are not linked."""
MOST_CELLS = 60_000_000
"""Lines are used, in order, until so many pairs of tokens share one. A Bible has half as many."""
LEAST_STRENGTH = 0.1
"""News with half of its lines mismatched has about so much. Unrelated lines stay under 0.01."""


@dataclass(frozen=True)
class Side:
    """One language's part of a parallel text."""

    keys: Array
    """(lines,) what a line shares with its translations; 0 for a line that has none."""
    sentence: Array
    """(tokens,) each token's line, ascending."""
    stems: Array
    """(tokens,) see ``stem_numbers``."""


@dataclass(frozen=True)
class Links:
    own: Array
    """(links,) the token of the language."""
    partner: Array
    """(links,) the token of the pivot."""
    probability: Array
    strength: float
    """The share of tokens that are linked, of those that unrelated lines would leave unlinked."""


def stem_numbers(vocabulary: Sequence[str]) -> Array:
    """A number for each word, shared by those that begin alike, so that their counts add up."""
    stems: dict[str, int] = {}
    return np.array([stems.setdefault(w[:STEM_LETTERS], len(stems)) for w in vocabulary], np.int32)


def shared_lines(side: Side, pivot: Side) -> tuple[Array, Array]:
    """The lines of ``side`` that can be linked, and their translations in ``pivot``."""
    keys, lines, partners = np.intersect1d(side.keys, pivot.keys, return_indices=True)
    order = np.argsort(lines)
    keys, lines, partners = keys[order], lines[order], partners[order]
    sizes = np.stack([_lengths(side)[lines], _lengths(pivot)[partners]])
    usable = (keys != 0) & (sizes.max(axis=0) <= LONGEST_LINE)
    usable &= np.cumsum(sizes.prod(axis=0) * usable) <= MOST_CELLS
    return lines[usable], partners[usable]


def link_sides(side: Side, pivot: Side) -> Links:
    """Link the tokens of the lines that ``side`` and ``pivot`` both have."""
    lines, partners = shared_lines(side, pivot)
    (tokens, text), (pivot_tokens, pivot_text) = as_text(side, lines), as_text(pivot, partners)

    # The aligner finds links in anything, so see what it finds in other lines of the same lengths.
    by_length, strangers = np.argsort(np.diff(pivot_text.bounds), kind="stable"), partners.copy()
    strangers[by_length] = partners[np.roll(by_length, 1)]
    (own, partner, probability), (_, _, by_chance) = in_parallel(
        partial(link_words, text), [pivot_text, as_text(pivot, strangers)[1]]
    )
    chance = by_chance.sum()
    room = (len(tokens) + len(pivot_tokens)) / 2 - chance
    strength = float((probability.sum() - chance) / room) if room > 0 else 0.0
    return Links(tokens[own], pivot_tokens[partner], probability, strength)


def best_partners(links: Links, tokens: Array, least: float) -> Array:
    """For each of ``tokens``, its likeliest partner; -1 if none has the probability ``least``."""
    sure = np.flatnonzero(links.probability >= least)
    sure = sure[np.argsort(-links.probability[sure], kind="stable")]
    own, first = np.unique(links.own[sure], return_index=True)
    # The last place is spare, for a token of -1.
    partners = np.full(max(own.max(initial=0), tokens.max(initial=0)) + 2, -1)
    partners[own] = links.partner[sure[first]]
    return np.asarray(partners[tokens])


def why_weak(strength: float) -> str | None:
    """The reason not to trust links of this mean strength, if any: poor links read as polysemy."""
    if strength >= LEAST_STRENGTH:
        return None
    return (
        f"its words' links to their translations are too weak to trust ({strength:.3f}, under "
        f"{LEAST_STRENGTH}); that takes more lines, or closer translations"
    )


def _lengths(side: Side) -> Array:
    return np.bincount(side.sentence, minlength=len(side.keys))


def as_text(side: Side, lines: Array) -> tuple[Array, Text]:
    """The tokens of some lines, and those lines as a text."""
    lengths = _lengths(side)[lines]
    bounds = np.concatenate([[0], np.cumsum(lengths)])
    shifts = np.repeat(np.searchsorted(side.sentence, lines) - bounds[:-1], lengths)
    tokens = (np.arange(bounds[-1]) + shifts).astype(np.int32)
    return tokens, Text(side.stems[tokens].astype(np.int32), bounds)
