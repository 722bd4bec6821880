"""eflomal (Östling and Tiedemann 2016) with its default settings, as a peer of our aligner."""

import re
import resource
import tempfile
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np

from common import command
from equiplex.numerics import links
from equiplex.numerics.alignment import Text
from equiplex.tasks.arrays import content_key


def plain_text(lines):
    """The stems of some lines' words, as both aligners get them."""
    words = [re.findall(r"\w+", line.lower()) for line in lines]
    stems = links.stem_numbers([word for line in words for word in line])
    return Text(stems, np.cumsum([0, *map(len, words)]))


class Eflomal:
    def __init__(self, program, folder):
        self.program, self.folder = program, Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)

    def align(self, a, b):
        """(links, 2) tokens, with a link twice if both directions have it; and processor time."""
        with tempfile.TemporaryDirectory() as folder:
            files = {flag: Path(folder, flag[1]) for flag in ("-s", "-t", "-f", "-r")}
            for flag, text in (("-s", a), ("-t", b)):
                lines = (" ".join(map(str, text.words[i:j])) for i, j in pairwise(text.bounds))
                files[flag].write_text("\n".join(lines) + "\n")
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            command(self.program, *(part for option in files.items() for part in option))
            seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            found = [
                (a.bounds[number] + int(i), b.bounds[number] + int(j))
                for flag in ("-f", "-r")
                for number, line in enumerate(files[flag].read_text().splitlines())
                for i, j in re.findall(r"(\d+)-(\d+)", line)
            ]
        return np.array(found), seconds

    def in_place_of_ours(self, directions):
        """A context in which runs use the links that eflomal finds in so many directions."""

        def link_sides(side, pivot):
            # One alignment serves a pair both ways round, and is kept.
            keys = [content_key([some.keys, some.stems]) for some in (side, pivot)]
            step = 1 if keys[0] < keys[1] else -1
            if not (file := self.folder / f"{'-'.join(keys[::step])}.npy").exists():
                np.save(file, self._tokens(*(side, pivot)[::step]))
            pairs, counts = np.unique(np.load(file)[:, ::step], axis=0, return_counts=True)
            kept = counts >= directions
            return links.Links(*pairs[kept].T, counts[kept] / 2, strength=1.0)

        return patch.object(links, "link_sides", link_sides)

    def _tokens(self, side, pivot):
        (own, text), (partners, pivot_text) = map(
            links.as_text, (side, pivot), links.shared_lines(side, pivot), strict=True
        )
        found = self.align(text, pivot_text)[0]
        return np.column_stack([own[found[:, 0]], partners[found[:, 1]]])
