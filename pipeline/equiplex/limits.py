"""Sizes past which input is refused. `docs/corpora.md` states them."""

MAX_LINE_CHARACTERS = 1_000_000
MAX_OCCURRENCES = 100_000
MAX_RADII = 10_000
MAX_TOPSIM_ITEMS = 20_000
