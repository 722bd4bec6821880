"""The result tables. `python -m equiplex.results.schemas schemas` publishes them."""

import json
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa

FORMAT_VERSION = 1

MEASURES = {
    "peak_entropy": "Highest mean sense entropy over the radii, in bits",
    "scaled_peak": "The peak with each word's distances divided by their median, in bits",
    "excess": "peak_entropy less null_peak, in bits",
    "polysemy": "Mean polysemy score of the words",
    "dimension": "TwoNN dimension of the sentences in the first representation",
}
"""The columns of `languages` on which languages are compared."""

_TEXT, _INT, _REAL = pa.string(), pa.int64(), pa.float64()


def _column(name: str, kind: pa.DataType, meaning: str) -> pa.Field:
    return pa.field(name, kind, metadata={"description": meaning})


def _interval(name: str) -> list[pa.Field]:
    return [
        _column(f"{name}_low", _REAL, f"Lower end of the 95% interval of {name}"),
        _column(f"{name}_high", _REAL, f"Upper end of the 95% interval of {name}"),
    ]


def _estimate(name: str, meaning: str) -> list[pa.Field]:
    return [
        _column(name, _REAL, meaning),
        *_interval(name),
        _column(f"{name}_stderr", _REAL, f"Standard error of {name}; null with one word"),
        _column(f"{name}_df", _INT, "Degrees of freedom of that error"),
    ]


_LANGUAGE = _column("language", _TEXT, "BCP 47 tag")
_WORD = _column("word", _TEXT, "The word as counted: its form or lemma, lower-cased by default")
_REPRESENTATION = _column("representation", _TEXT, "As written in --representations")
_REASON = _column("reason", _TEXT, "Why values in this row are null")
_TWONN = [
    _column("dimension", _REAL, "TwoNN dimension, by the line through the origin"),
    _column("stderr", _REAL, "Standard error of dimension"),
    *_interval("dimension"),
    _column("mle", _REAL, "TwoNN dimension by maximum likelihood"),
    _column("ties", _REAL, "Share of points whose two nearest neighbours are equally far"),
]

_COLUMNS = {
    "languages": [
        _LANGUAGE,
        _column("sentences", _INT, "Sentences used, after repeats and any cap"),
        _column("words", _INT, "Word types that reach the threshold"),
        _column("coverage", _REAL, "Those words' share of all word tokens"),
        *(field for name, meaning in MEASURES.items() for field in _estimate(name, meaning)),
        *_estimate("peak_radius", "The smallest radius at which the peak is reached"),
        *_estimate("null_peak", "Peak of the curve of simulated one-sense words, in bits"),
        _column("peak_on_edge", pa.bool_(), "The peak is at the first or last radius"),
        _column("grid_note", _TEXT, "Where the peak is, if the given radii miss it"),
        _column("dimension_batch_size", _INT, "The scale at which dimension was estimated"),
        _column("band_words", _INT, "Words whose count is under twice the threshold"),
        *_estimate("band_peak_entropy", "peak_entropy of those words alone"),
        *_estimate("band_polysemy", "polysemy of those words alone"),
        _column("repeats", _INT, "Repeated sentences found"),
        _column("tokens", _INT, "Word tokens in the sentences used"),
        _column("sentence_length", _REAL, "Word tokens per sentence"),
        _column("pieces_per_word", _REAL, "Mean pieces of the model per measured word"),
        _column("unknown_share", _REAL, "Mean share of those pieces unknown to the model"),
        _column("spread", _REAL, "Median over words of their spread"),
        _column("vector_norm", _REAL, "Median over words of their vectors' mean length"),
        _column("tokens_to_embed", _INT, "Pieces that the models would read; dry runs only"),
        _REASON,
    ],
    "curves": [
        _LANGUAGE,
        _column("radius", _REAL, "DBSCAN's radius"),
        _column("mean_entropy", _REAL, "Unweighted mean over words of their entropy, in bits"),
        *_interval("mean_entropy"),
        _column("null_entropy", _REAL, "The same for simulated one-sense words"),
    ],
    "words": [
        _LANGUAGE,
        _WORD,
        _column("count", _INT, "Occurrences in the sentences used"),
        _column("entropy", _REAL, "Sense entropy at the language's peak radius, in bits"),
        _column("clusters", _INT, "Clusters at that radius"),
        _column("polysemy", _REAL, "One less the mean cosine between its occurrences"),
        _column("concept", _TEXT, "From --words; several are joined by semicolons"),
        _column("sampled", _INT, "Occurrences embedded"),
        _column("pieces", _REAL, "Mean pieces per occurrence"),
        _column("unknown_share", _REAL, "Mean share of those pieces unknown to the model"),
        _column("spread", _REAL, "Root of the total variance of its vectors"),
        _REASON,
    ],
    "occurrences": [
        _LANGUAGE,
        _WORD,
        _column("sentence", pa.large_string(), "The normalised text that the model read"),
        _column("start", _INT, "First character of the word, in code points from 0"),
        _column("end", _INT, "One past its last character"),
        _column("pieces", _INT, "Pieces averaged into its vector"),
        _column("cluster", _INT, "Its cluster at the language's peak radius; -1 is noise"),
        _column("file", _TEXT, "Where in the corpus the sentence first stands"),
        _column("line", _INT, "Its line there, from 1; in Parquet and streams, its row"),
        _column("document", _TEXT, "Its document, where the source tells"),
    ],
    "dimensions": [
        _LANGUAGE,
        _REPRESENTATION,
        *_TWONN,
        _column("batch_size", _INT, "Points in each batch"),
        _column("batches", _INT, "Batches averaged"),
        _column("points", _INT, "Distinct points sampled"),
        _column("left_out", _INT, "Sentences that repeat another's point, or have no known word"),
        _REASON,
    ],
    "scales": [
        _LANGUAGE,
        _REPRESENTATION,
        _column("size", _INT, "Points in each random sample; the largest is all of them"),
        *_TWONN,
        *_interval("mle"),
        _column("samples", _INT, "Disjoint samples averaged"),
        _REASON,
    ],
    "comparisons": [
        _column("measure", _TEXT, "A column of languages"),
        _column("a", _TEXT, "A language"),
        _column("b", _TEXT, "Another language"),
        _column("difference", _REAL, "a less b"),
        _column("verdict", _TEXT, "different, equivalent or undecided"),
        _column("low", _REAL, "Lower end of the interval; all rows hold together at 95%"),
        _column("high", _REAL, "Upper end of that interval"),
        _column("margin", _REAL, "The largest difference that counts as none"),
        _column("smallest_margin", _REAL, "The least margin at which the pair is equivalent"),
    ],
    "spreads": [
        _column("measure", _TEXT, "A column of languages"),
        _column("languages", _INT, "Languages compared"),
        _column("mean", _REAL, "Mean over languages"),
        _column("spread", _REAL, "Standard deviation between languages, less sampling error"),
        *_interval("spread"),
        _column("margin", _REAL, "The largest difference that counts as none"),
        _column("smallest_margin", _REAL, "The least margin at which all pairs are equivalent"),
        *(
            _column(v, _INT, f"Pairs that are {v}")
            for v in ("different", "equivalent", "undecided")
        ),
        _REASON,
    ],
    "confounds": [
        _column("measure", _TEXT, "A column of languages"),
        _column("against", _TEXT, "A column of languages, frequency_band or genus"),
        _column(
            "statistic", _REAL, "Spearman's rho; for genus, mean gap within genera over overall"
        ),
        _column("p_value", _REAL, "By permutation of the languages; not corrected"),
        _column("languages", _INT, "Languages that have both values"),
        _REASON,
    ],
}
SCHEMAS = {name: pa.schema(columns) for name, columns in _COLUMNS.items()}


def conform(name: str, data: pa.Table | list[dict[str, Any]], **constants: str) -> pa.Table:
    """``data`` with exactly the table's columns; those that it lacks are null."""
    schema = SCHEMAS[name]
    if isinstance(data, list):
        return pa.Table.from_pylist([row | constants for row in data], schema)
    given = dict(zip(data.column_names, data.columns, strict=True))
    given |= {column: pa.repeat(value, len(data)) for column, value in constants.items()}
    columns = [given.get(f.name, pa.nulls(len(data), f.type)).cast(f.type) for f in schema]
    return pa.table(columns, schema=schema)


def published(name: str) -> str:
    columns = [
        {"name": f.name, "type": str(f.type), "description": f.metadata[b"description"].decode()}
        for f in SCHEMAS[name]
    ]
    head = json.dumps({"table": name, "format_version": FORMAT_VERSION})[:-1]
    return head + ', "columns": [\n  ' + ",\n  ".join(map(json.dumps, columns)) + "\n]}\n"


if __name__ == "__main__":
    for table in SCHEMAS:
        Path(sys.argv[1], f"{table}.json").write_text(published(table))
