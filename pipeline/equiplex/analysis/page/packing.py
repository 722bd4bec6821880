"""What stands inside the page's script elements."""

import json
from functools import cache
from importlib.metadata import version
from typing import Any

from equiplex.cache import kept


def to_json(value: Any) -> str:
    """JSON that cannot end its script element."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return text.replace("<", "\\u003c")


@cache
def plotting_library() -> str:
    """Vega and Vega-Lite as one script. Bundling them takes seconds, so a copy is kept."""
    return kept(f"vega-{version('vl-convert-python')}", _bundle)


def _bundle() -> str:
    import vl_convert

    return vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
