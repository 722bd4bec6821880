"""A figure, and the look that all of them share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from equiplex import storage
from equiplex.errors import InputError

Spec = dict[str, Any]

INK, GREY, PALE = "#1d232a", "#59636e", "#b9c2cc"
ORANGE, BLUE, GREEN, YELLOW = "#b8480a", "#1f63a8", "#17724f", "#ffd95e"
PALETTE = [ORANGE, BLUE, GREEN, "#8c3fa0", "#a67c00", "#c2306f", "#0b8ea3", "#6b4a2b"]

STYLE: Spec = {
    "font": "Helvetica, Arial, 'Liberation Sans', sans-serif",
    "background": "white",
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 12,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "labelColor": INK,
        "titleColor": INK,
        "gridColor": "#e9ecef",
        "domainColor": PALE,
        "tickColor": PALE,
    },
    "legend": {
        "orient": "top",
        "title": None,
        "labelFontSize": 12,
        "offset": 6,
        "columns": {"expr": "fullWidth < 450 ? 2 : 4"},
    },
}

HIGHLIGHTED = "indexof(highlight, datum.name) >= 0"
"""True of the languages that the reader chose, whose names every figure has in ``highlight``."""

MOST_ROWS = 48
"""So many languages fit on a page, with a named row for each."""

_PAPER_WIDTH = 520
"""At the width of the text on A4, its labels are about 10 points high."""


@dataclass(frozen=True, repr=False)
class Figure:
    """A chart. A notebook shows it, and ``save`` writes it.

    Attributes:
        name: safe as a file's name.
        title: a few words.
        caption: how to read it.
        spec: Vega-Lite, without its data or its width.
        data: the rows that it draws. Several figures may share one list.
        highlight: the names of the languages to pick out.
    """

    name: str
    title: str
    caption: str
    spec: Spec
    data: list[dict[str, Any]]
    highlight: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<equiplex figure: {self.title}>"

    def highlighting(self, names: list[str]) -> Figure:
        return replace(self, highlight=tuple(names))

    def vega_lite(self) -> Spec:
        """The whole specification, which Altair or any Vega-Lite editor can change further."""
        return self.spec | {
            "width": _PAPER_WIDTH,
            "config": STYLE,
            "data": {"values": self.data},
            "params": [
                {"name": "highlight", "value": list(self.highlight)},
                {"name": "fullWidth", "value": _PAPER_WIDTH},
                *self.spec.get("params", []),
            ],
        }

    def svg(self) -> str:
        import vl_convert

        return vl_convert.vegalite_to_svg(self.vega_lite(), allowed_base_urls=[])

    def save(self, *files: storage.Location) -> None:
        """Write it to each of ``files``, as PDF, SVG or PNG according to the name's ending."""
        import vl_convert

        svg = self.svg()
        for file in files:
            match Path(file).suffix.lower():
                case ".svg":
                    content = svg.encode()
                case ".pdf":
                    content = vl_convert.svg_to_pdf(svg)
                case ".png":
                    content = vl_convert.svg_to_png(svg, ppi=300)
                case _:
                    raise InputError(f"{file}: a figure's name must end in .pdf, .svg or .png")
            with storage.atomic(storage.absolute(file)) as stream:
                stream.write(content)

    def _repr_svg_(self) -> str:
        return self.svg()


def chart(description: str, height: int, **parts: Any) -> Spec:
    """A specification whose width, once given, includes its axes and labels."""
    fit = {"type": "fit-x", "contains": "padding", "resize": True}
    return {"description": description, "height": height, "autosize": fit, **parts}


def quantity(field: str, title: str | None = None, **scale: Any) -> Spec:
    """An encoding of a number. Its axis need not include zero."""
    scale = {"zero": False} | scale
    encoding = {"field": field, "type": "quantitative", "scale": scale}
    return encoding | {"title": title, "axis": {"tickCount": 6}} if title else encoding


def logarithmic(field: str, title: str, values: Sequence[float], **scale: Any) -> Spec:
    """An encoding on a log scale, with round ticks over the range of ``values``."""
    low, high = min(values), max(values)
    steps = (1, 2, 5) if high > 8 * low else (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks = [step * 10.0**power for power in powers for step in steps]
    return {
        "field": field,
        "type": "quantitative",
        "title": f"{title} (log scale)",
        "scale": {"type": "log", "nice": False} | scale,
        "axis": {"values": ticks, "labelExpr": "format(datum.value, ',~g')"},
    }


def row_height(rows: int) -> int:
    """The height of a chart that has a named row for each language."""
    return rows * (15 if rows > 12 else 26)


def calculated(**expressions: str) -> list[Spec]:
    """Transforms that add a field for each expression."""
    return [{"calculate": text, "as": field} for field, text in expressions.items()]


def short(value: float | None) -> float | None:
    """Five digits are more than a figure can show, and keep the page small."""
    return None if value is None else float(f"{value:.5g}")
