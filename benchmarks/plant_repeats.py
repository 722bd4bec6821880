"""Writes NTREX in eight languages to FOLDER, with Chinese and Korean also in a copy with repeats.

A copy has as many lines as its original. The repeats are drawn evenly from the lines that stay.
"""

import random
import sys
from pathlib import Path

from common import lines

SHARES = {"zh": 0.44, "ko": 0.13}

folder, rng = Path(sys.argv[1]), random.Random(0)
folder.mkdir(parents=True, exist_ok=True)
for tag in ("ar", "de", "en", "fi", "ja", "ru", *SHARES):
    text = lines(f"ntrex/{tag}.txt.gz")
    (folder / f"{tag}.txt").write_text("\n".join(text))
    if tag in SHARES:
        kept = rng.sample(text, round(len(text) * (1 - SHARES[tag])))
        planted = kept + rng.choices(kept, k=len(text) - len(kept))
        (folder / f"{tag}-x-repeats.txt").write_text("\n".join(planted))
