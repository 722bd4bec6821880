"""Run a model over a layout, batch by batch, and keep only means and moments of its states."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from equiplex.encoders.catalog import Mix
from equiplex.encoders.models import Model
from equiplex.encoders.pieces import Indices, Layout, Picks
from equiplex.encoders.threads import side_by_side
from equiplex.errors import InputError
from equiplex.numerics import Array
from equiplex.numerics.moments import Moments

_THREAD_TOKENS, _CPU_TOKENS, _GPU_TOKENS = 768, 1536, 32_768
"""In a batch for one of several threads, for a whole CPU and for a GPU."""
_FEWEST_TOKENS = 128  # a smaller batch waits for the weights to come from memory
_MOST_THREADS = 32  # each holds a batch in memory
_UNMERGED_MOMENTS = 16


@dataclass(frozen=True)
class Mean:
    """Asks for ``rows`` averages of picked tokens."""

    mix: Mix
    picks: Picks
    rows: int


@dataclass(frozen=True)
class Spread:
    """Asks for the moments of the tokens at some positions."""

    mix: Mix
    positions: Indices


class Gatherer:
    def __init__(self, model: Model, device: str) -> None:
        self.model, self.device = model, device
        self.most_tokens = math.inf
        """In a batch, as far as lack of memory has shown."""

    @torch.inference_mode()
    def __call__(
        self, layout: Layout, means: Sequence[Mean], spreads: Sequence[Spread]
    ) -> tuple[list[Array], list[Moments]]:
        width = self.model.width
        used = np.zeros(layout.offsets[-1], bool)
        for positions in [m.picks.positions for m in means] + [s.positions for s in spreads]:
            used[positions] = True
        # The model gives the used tokens alone, so a position becomes a count of those before it.
        before = np.concatenate([[0], np.cumsum(used)])
        sums = [_Sums(mean, before, width, self.device) for mean in means]
        counted = [np.sort(before[spread.positions]) for spread in spreads]
        mixes = {mean.mix for mean in means} | {spread.mix for spread in spreads}
        layers = sorted({layer for mix in mixes for layer, _ in mix})

        @torch.inference_mode()
        def run(windows: range) -> tuple[range, dict[Mix, Tensor], list[Moments]]:
            states = dict(zip(layers, self._states(layout, windows, layers, used), strict=True))
            vectors = {mix: _mixed(states, mix) for mix in mixes}
            tokens = range(*before[layout.offsets[[windows.start, windows.stop]]])
            moments = [
                _moments(vectors[spread.mix][own[_within(own, tokens)] - tokens.start])
                for spread, own in zip(spreads, counted, strict=True)
            ]
            return tokens, vectors, moments

        threads = self._threads(len(used))
        parts: list[list[Moments]] = [[] for _ in spreads]
        for tokens, vectors, moments in side_by_side(run, self._batches(layout, threads), threads):
            for mean, total in zip(means, sums, strict=True):
                total.add(vectors[mean.mix], tokens)
            for part, new in zip(parts, moments, strict=True):
                part += [new] if new.count else []
                if len(part) > _UNMERGED_MOMENTS:
                    part[:] = [Moments.merged(part, width)]
        return [total.means() for total in sums], [Moments.merged(part, width) for part in parts]

    def _threads(self, tokens: int) -> int:
        """One for each core, if each then has enough to do."""
        if self.device != "cpu" or not self.model.allows_threads:
            return 1
        cores = torch.get_num_threads()
        most = min(max(1, tokens // _FEWEST_TOKENS), cores, _MOST_THREADS)
        return max(count for count in range(1, most + 1) if cores % count == 0)

    def _batches(self, layout: Layout, threads: int) -> list[range]:
        """Ranges of windows, of about one size and as many for each thread."""
        size = _GPU_TOKENS if self.device != "cpu" else _CPU_TOKENS
        size, tokens = _THREAD_TOKENS if threads > 1 else size, layout.offsets[-1]
        count = threads * math.ceil(tokens / (threads * size))
        cuts = np.unique(np.searchsorted(layout.offsets, np.linspace(0, tokens, count + 1)))
        return [range(first, last) for first, last in pairwise(cuts)]

    def _states(
        self, layout: Layout, windows: range, layers: list[int], used: Array
    ) -> list[Tensor]:
        """Of the windows' used tokens. Lack of memory halves this batch, and the later ones."""
        here = used[layout.offsets[windows.start] : layout.offsets[windows.stop]]
        if not here.any():
            return [torch.zeros(0, self.model.width, device=self.device) for _ in layers]
        picked = slice(None) if here.all() else torch.from_numpy(here.nonzero()[0]).to(self.device)
        if len(here) <= self.most_tokens or len(windows) == 1:
            try:
                ids = layout.windows[windows.start : windows.stop]
                return self.model.forward(ids, layers, picked)
            except torch.OutOfMemoryError:
                if len(windows) == 1:
                    raise
                self.most_tokens = len(here) * 3 // 4
        halves = windows[: len(windows) // 2], windows[len(windows) // 2 :]
        one, other = (self._states(layout, half, layers, used) for half in halves)
        return [torch.cat(pair) for pair in zip(one, other, strict=True)]


class _Sums:
    """The sums behind a ``Mean``."""

    def __init__(self, mean: Mean, used_before: Indices, width: int, device: str) -> None:
        order = np.argsort(mean.picks.positions, kind="stable")
        self.picks = Picks(mean.picks.rows[order], used_before[mean.picks.positions[order]])
        self.sums = torch.zeros(mean.rows, width, device=device)

    def add(self, vectors: Tensor, tokens: range) -> None:
        here = _within(self.picks.positions, tokens)
        order = np.argsort(self.picks.rows[here], kind="stable")
        if not len(order):
            return
        rows, firsts, positions = (
            torch.from_numpy(part).to(vectors.device)
            for part in (
                *np.unique(self.picks.rows[here][order], return_index=True),
                self.picks.positions[here][order] - tokens.start,
            )
        )
        # One addition for each row. A GPU would make several in an order that varies between runs.
        sums = functional.embedding_bag(positions, vectors, firsts, mode="sum")
        self.sums.index_add_(0, rows, sums)

    def means(self) -> Array:
        counts = torch.from_numpy(self.picks.counts(len(self.sums))).to(self.sums.device)
        means = self.sums.div_(counts[:, None])
        if not means.sum(1).isfinite().all():
            raise InputError("the model gave NaN or infinity, so its weights are damaged")
        return means.cpu().numpy()


def _within(ascending: Indices, tokens: range) -> slice:
    return slice(*np.searchsorted(ascending, [tokens.start, tokens.stop]))


def _mixed(states: Mapping[int, Tensor], mix: Mix) -> Tensor:
    (first, weight), *others = mix
    total = states[first] * weight
    for layer, weight in others:
        total.add_(states[layer], alpha=weight)
    return total


def _moments(vectors: Tensor) -> Moments:
    mean = vectors.sum(0) / max(len(vectors), 1)
    centred = vectors - mean
    return Moments(len(vectors), mean.cpu().numpy(), (centred.T @ centred).cpu().numpy())
