"""From words' sweeps to a language's curve and its peak, with their controls and errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from equiplex.numerics import Array, null
from equiplex.numerics.curves import MeanCurve, entropies_at, peak_index
from equiplex.numerics.halves import retest_deviations, retest_units
from equiplex.numerics.intervals import Estimate, running_mean
from equiplex.numerics.sweep import Rules, WordSweep


@dataclass(frozen=True)
class Peaks:
    curve: MeanCurve
    points: list[Estimate]
    """The curve's height at each of its radii."""
    null: Array
    """The null's mean curve, on the same radii."""
    whole: MeanCurve
    """On the lattice, whatever the study's radii."""
    estimates: dict[str, Estimate]
    running: dict[str, Array]
    """The same quantities over the first word, the first two, and so on."""


def find_peaks(
    sweeps: Sequence[WordSweep],
    weights: Array,
    retests: Mapping[int, WordSweep],
    scatter: Array,
    rules: Rules,
    seed: int,
) -> Peaks:
    """``retests`` has the sweeps of second samples, by the index of their word in ``sweeps``.

    ``scatter`` is the words' ``null.pooled_scatter``.
    """
    count, retested = len(sweeps), np.array(list(retests), np.int64)
    every = [*sweeps, *retests.values()]
    curve = MeanCurve.of([word.curve for word in sweeps], weights, rules.radii)
    scaled = MeanCurve.of([word.scaled for word in sweeps], weights)
    # For each sample: its entropies, those with scaled distances, and those of its one-sense twin.
    tables = [
        entropies_at([word.curve for word in every], curve.radii),
        entropies_at([word.scaled for word in every], scaled.radii),
        _null_curves(every, count, scatter, curve.radii, rules, seed),
    ]

    def quantities(real: Array, rescaled: Array, one_sense: Array) -> dict[str, Array]:
        return {
            "peak_entropy": real.max(axis=-1),
            "peak_radius": curve.radii[peak_index(real)],
            "scaled_peak": rescaled.max(axis=-1),
            "null_peak": one_sense.max(axis=-1),
            "excess": real.max(axis=-1) - one_sense.max(axis=-1),
        }

    means = [weights @ table[:count] for table in tables]
    shifts = [retest_deviations(t[:count], weights, retested, t[count:]) for t in tables]
    units = retest_units(count, len(retested))
    moved = quantities(*(mean + shift for mean, shift in zip(means, shifts, strict=True)))
    running = [running_mean(table[:count]) for table in tables]
    return Peaks(
        curve,
        [Estimate.of_splits(m, d, units) for m, d in zip(means[0], shifts[0].T, strict=True)],
        means[2],
        MeanCurve.of([word.whole for word in sweeps], weights),
        {
            name: Estimate.of_splits(float(value), moved[name] - moved[name].mean(), units)
            for name, value in quantities(*means).items()
        },
        quantities(*running),
    )


def _null_curves(
    samples: Sequence[WordSweep], pooled: int, scatter: Array, radii: Array, rules: Rules, seed: int
) -> Array:
    """(samples, radii). The first ``pooled`` samples are those that ``scatter`` comes from."""
    sizes = np.array([word.labels.shape[1] for word in samples])
    edges = np.array([word.mean_edge for word in samples])
    if not edges[:pooled].any():
        return np.zeros((len(samples), len(radii)))
    variances = null.spectrum(scatter, int(np.sum(sizes[:pooled][edges[:pooled] > 0] - 1)))
    rng = np.random.default_rng(seed)
    return null.null_curves(sizes, edges, variances, radii, rules.min_samples, rules.noise, rng)
