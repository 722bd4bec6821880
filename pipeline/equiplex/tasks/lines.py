"""Match lines: which lines of the corpus translate each other, and which of them to take first."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa

from equiplex.corpus.parallel import Lines, match_lines, places_among
from equiplex.numerics import Array
from equiplex.numerics.halves import scrambled
from equiplex.tasks.arrays import content_key
from equiplex.tasks.read import Read
from equiplex.tasks.task import Facts, StoredTable, Task

_TRIAL_LINES, _OPENING_LINES, _LEAST_STRIDE = 20_000, 2_000, 5


@dataclass(frozen=True, eq=False)
class MatchLines(Task):
    """A task of the whole corpus. Its facts give the ``reasons`` why languages are not matched."""

    version = 2
    stage = "prepare"
    settings = "parallel seed"

    texts: tuple[Read, ...]

    def run(self, _: None) -> Facts:
        if len(self.texts) < 2 or self.study.parallel == "no" or self._plainly_unrelated():
            return {"keys": {}, "reasons": {}}
        matching = match_lines(
            {text.language: Lines(text.ids(), text.index_column("length")) for text in self.texts},
            self.study.parallel,
        )
        if not matching.keys:
            return {"keys": {}, "reasons": matching.reasons}

        # The lines that most languages have come first, so that a sample has the same in all.
        usable = np.concatenate(
            [
                keys[np.unique(text.index_column("draw"), return_index=True)[1]]
                for text in self.texts
                if (keys := matching.keys.get(text.language)) is not None
            ]
        )
        known, languages = np.unique(usable[usable > 0], return_counts=True)
        rank = np.argsort(np.lexsort((scrambled(known, self.study.seed), -languages)))
        stored = {}
        for tag, keys in matching.keys.items():
            place = np.minimum(places_among(known, keys), len(known) - 1)
            ranks = np.where(known[place] == keys, rank[place], np.iinfo(np.int64).max)
            self.write(f"of-{tag}", pa.table({"key": keys, "rank": ranks}))
            stored[tag] = content_key([keys, ranks])
        return {"keys": stored, "reasons": matching.reasons}

    def _plainly_unrelated(self) -> bool:
        """Whether a trial on some lines of a large corpus finds no two languages in step.

        Matching all lines takes memory in step with the corpus, and most large ones do not need it.
        """
        stride = max(text.facts["rows"] for text in self.texts) // _TRIAL_LINES
        if self.study.parallel == "yes" or stride < _LEAST_STRIDE:
            return False
        for by_id in (False, True):
            # The opening lines are tried too, as a few small files may be all that is parallel.
            openings = (names for text in self.texts for names, _ in islice(_named(text, by_id), 1))
            first = np.unique(np.concatenate([names[:_OPENING_LINES] for names in openings]))
            lines = {text.language: _trial_lines(text, by_id, stride, first) for text in self.texts}
            filled = {tag: some for tag, some in lines.items() if some.lengths.any()}
            if (found := match_lines(filled, "auto")).keys or found.reasons:
                return False
        return True

    def of(self, language: str) -> StoredTable | None:
        """Each record's ``key``, which its translations share, and its ``rank`` in the draw."""
        key = self.facts["keys"].get(language)
        return StoredTable(self.file(f"of-{language}"), key) if key else None


def _named(text: Read, by_id: bool) -> Iterator[tuple[Array, Array]]:
    """For each part, its lines' hashed ids (0 for none) or their places, and their lengths."""
    for rows, index in text.indexes():
        names = index["id"].to_numpy() if by_id else rows.astype(np.uint64) + 1
        yield names, index["length"].to_numpy()


def _trial_lines(text: Read, by_id: bool, stride: int, first: Array) -> Lines:
    """One line in ``stride``, and those named in ``first``: the same ones in every language."""
    ids: list[str] = []
    lengths: list[int] = []
    for names, sizes in _named(text, by_id):
        tried = (names > 0) & ((names % stride == 0) | np.isin(names, first))
        ids += map(str, names[tried].tolist())
        lengths += sizes[tried].tolist()
    return Lines(ids if by_id else None, np.array(lengths, np.int32))
