"""Every setting, its default and its check, once; and the presets."""

import difflib
import math
import os
from collections.abc import Mapping
from decimal import Decimal, DecimalException
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from equiplex.errors import InputError, first_line
from equiplex.limits import MAX_OCCURRENCES, MAX_RADII

Precision = Literal["float32", "bfloat16", "float16"]
Pooling = Literal["mean", "cls", "last"]

MEASURES = ("polysemy", "senses", "entropy", "dimension", "translation", "morphology")
"""The files of ``equiplex/measures``, which are also the choices of ``--measures``."""

DEFAULT_MODEL = "FacebookAI/xlm-roberta-base"
DEFAULT_OCCURRENCES = 20
UD_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"

PRESETS: dict[str, dict[str, Any]] = {
    "nakayama": {
        "model": "elmo:elmo",
        "measures": "entropy",
        "segmenter": "wordpiece",
        "case": "keep",
        "punctuation": "keep",
        "repeats": "keep",
        "markup": "keep",
        "max_sentences": 10_000,
        "min_occurrences": 100,
        "max_occurrences": "all",
        "top_words": "all",
        "max_words": "all",
        "radii": "0.5:13:0.5",
        "min_samples": 2,
        "noise": "denominator",
    },
    "ueda-yokoi": {
        "measures": "dimension",
        "case": "lower-sentences",
        "markup": "keep",
        "representations": "levenshtein,bow,glove-50,glove-300,bert,simcse,gpt2",
        "dimension_sentences": "all",
        "batching": "consecutive",
        "batch_size": 1024,
        "discard": 0.0,
        "max_ties": 1.0,
    },
}
PRESET_NOTES = {
    "ueda-yokoi": "The ueda-yokoi recipe (consecutive batches, discard 0) was chosen after seeing "
    "the paper's table, so agreement with that table is no independent confirmation."
}


def _listed(value: Any) -> Any:
    items = [item.strip() for item in value.split(",")] if isinstance(value, str) else value
    return [item for item in dict.fromkeys(items) if item] if isinstance(items, list) else items


def _tags(value: Any) -> Any:
    tags = [str(tag).upper() for tag in _listed(value)]
    if unknown := [tag for tag in tags if tag not in UD_TAGS.split()]:
        raise ValueError(f"{unknown[0]} is not one of {UD_TAGS}")
    return tags


def _measures(value: Any) -> Any:
    if unknown := [name for name in _listed(value) if name not in MEASURES]:
        raise ValueError(f"{unknown[0]} is not one of {', '.join(MEASURES)}")
    return value


def _models(value: Any) -> Any:
    return ",".join(map(_text, value)) if isinstance(value, list | tuple) else _text(value)


def _text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _codec(name: Any) -> Any:
    try:
        "".encode(name)
    except LookupError as error:
        raise ValueError("no such text encoding") from error
    return name


def _radii(value: Any) -> tuple[float, ...] | None:
    if value is None or (isinstance(value, str) and value == "auto"):
        return None
    if isinstance(value, str):
        try:
            start, stop, step = (Decimal(part) for part in value.split(":"))
            if not 0 < start <= stop or step <= 0:
                raise ValueError
            count = int((stop - start) / step) + 1
        except (ValueError, OverflowError, DecimalException) as error:
            raise ValueError("write START:STOP:STEP with 0 < START <= STOP and STEP > 0") from error
        value = [start + index * step for index in range(min(count, MAX_RADII + 1))]
    radii = tuple(sorted({float(radius) for radius in value}))
    if len(radii) > MAX_RADII:
        raise ValueError(f"that is past the limit of {MAX_RADII:,} radii")
    if not radii or not all(0 < radius < math.inf for radius in radii):
        raise ValueError("radii must be positive and finite")
    return radii


Names = Annotated[tuple[str, ...], BeforeValidator(_listed), Field(min_length=1)]
Text = Annotated[str, BeforeValidator(_text)]
Label = Annotated[str, Field(coerce_numbers_to_str=True)]
Count = Annotated[int, Field(ge=1)]
Occurrences = Annotated[int, Field(ge=2, le=MAX_OCCURRENCES)]
Points = Annotated[int, Field(ge=3)]


def _setting(default: Any, group: str, form: str, text: str) -> Any:
    """``group``, ``form`` and ``text`` are what ``--help`` shows."""
    return Field(default, description=text, json_schema_extra={"group": group, "form": form})


class Study(BaseModel):
    """The settings of one run. Each is a flag, a key of a study file and a Python keyword."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # fmt: off
    preset: Literal["nakayama", "ueda-yokoi"] | None = _setting(
        None, "Study", "NAME", "The settings of a paper: nakayama or ueda-yokoi.")
    languages: Names | None = _setting(
        None, "Study", "en,de", "Languages to measure, or all; by default all in a folder.")
    measures: Annotated[Names, BeforeValidator(_measures)] = _setting(
        MEASURES, "Study", "LIST", "What to measure; entropy brings polysemy and senses.")
    seed: Annotated[int, Field(ge=0, lt=2**63)] = _setting(
        0, "Study", "N", "Seed of every random choice.")

    encoding: Annotated[str, BeforeValidator(_codec)] = _setting(
        "utf-8", "Corpus", "NAME", "Encoding of the corpus files.")
    text_column: Label | None = _setting(
        None, "Corpus", "NAME|N", "Column that holds the text, by name or by number from 1.")
    language_column: Label | None = _setting(
        None, "Corpus", "NAME|N", "Column that holds the language, if not language or lang.")
    sheet: Label | None = _setting(
        None, "Corpus", "NAME", "Sheet to read of a workbook that has several.")
    split_sentences: bool | None = _setting(
        None, "Corpus", "", "Split text into sentences, or not; by default only running prose.")
    markup: Literal["drop", "keep"] = _setting(
        "drop", "Corpus", "drop|keep", "What to do with HTML tags and escapes such as &amp;.")
    hf_config: Label | None = _setting(
        None, "Corpus", "NAME", "Configuration of an hf: data set; by default each language's.")
    hf_split: str | None = _setting(
        None, "Corpus", "NAME", "Split of an hf: data set; by default train, or its only one.")
    repeats: Literal["drop", "keep"] = _setting(
        "drop", "Corpus", "drop|keep", "What to do with repeated sentences.")
    max_sentences: Count | None = _setting(
        None, "Corpus", "N", "At most N sentences a language: at random, or a stream's first.")

    parallel: Literal["auto", "yes", "no"] = _setting(
        "auto", "Corpus", "auto|yes|no", "Whether the languages' lines translate each other.")
    pivots: Names | None = _setting(
        None, "Corpus", "en,ru", "Languages whose words give the meanings in a parallel corpus.")

    segmenter: Literal["auto", "icu", "wordpiece"] = _setting(
        "auto", "Words", "NAME", "icu, wordpiece, or auto: CoNLL-U's own tokens, otherwise ICU.")
    unit: Literal["form", "lemma"] = _setting(
        "form", "Words", "form|lemma", "What counts as one word; lemma needs CoNLL-U.")
    pos: Annotated[Names, BeforeValidator(_tags)] | None = _setting(
        None, "Words", "NOUN,VERB", "Keep only these parts of speech; needs CoNLL-U.")
    case: Literal["lower-words", "lower-sentences", "keep"] = _setting(
        "lower-words", "Words", "RULE", "lower-words, lower-sentences (for the model too) or keep.")
    punctuation: Literal["drop", "keep"] = _setting(
        "drop", "Words", "drop|keep", "Whether tokens without a letter count as words.")
    words: Text | None = _setting(
        None, "Words", "FILE", "Measure only these: a list, or a table of language, word, concept.")
    words_encoding: Annotated[str, BeforeValidator(_codec)] = _setting(
        "utf-8", "Words", "NAME", "Encoding of the file of --words.")
    top_words: Count | Literal["all"] = _setting(
        100, "Words", "N|all", "The commonest measured words that stand for a language.")
    max_words: Count | Literal["all"] = _setting(
        2000, "Words", "N|all", "The commonest words that are measured at all, without --words.")
    min_occurrences: Occurrences = _setting(
        DEFAULT_OCCURRENCES, "Words", "N", "Measure the words found in at least N sentences.")
    max_occurrences: Occurrences | Literal["all"] = _setting(
        DEFAULT_OCCURRENCES, "Words", "N|all", "Occurrences used of each; by default the same N.")

    model: Annotated[str, BeforeValidator(_models)] = _setting(
        DEFAULT_MODEL, "Model", "A,B,C",
        "Hugging Face encoders, folders or elmo:FOLDER; NAME@REVISION pins one.")
    models: dict[str, Text] = Field(default_factory=dict)
    """Models of particular languages; a study file's ``[models]`` table."""
    revisions: dict[str, str] = Field(default_factory=dict)
    """The revision of any model, by its name; a study file's ``[revisions]`` table."""
    unknown_languages: Literal["skip", "measure"] = _setting(
        "skip", "Model", "skip|measure", "For a language that the model has not learned.")
    layer: Annotated[int, Field(ge=0)] | None = _setting(
        None, "Model", "N", "0 is the embedding layer; by default 10/12 of the depth.")
    precision: Precision = _setting(
        "float32", "Model", "TYPE", "float32, float16 or bfloat16 products; on a GPU, float16.")

    radii: Annotated[tuple[float, ...] | None, BeforeValidator(_radii)] = _setting(
        None, "DBSCAN entropy", "START:STOP:STEP", "STOP is included; by default automatic.")
    min_samples: Annotated[int, Field(ge=1, le=1000)] = _setting(
        2, "DBSCAN entropy", "N", "Points within the radius, itself included, that make a core.")
    noise: Literal["drop", "denominator"] = _setting(
        "drop", "DBSCAN entropy", "RULE", "drop noise, or count it in the shares' denominator.")
    engine: Literal["tree", "sklearn", "cuml"] = _setting(
        "tree", "DBSCAN entropy", "NAME", "tree, sklearn or cuml; the clusters are the same.")

    representations: Names = _setting(
        ("model",), "Dimension", "LIST",
        "model, levenshtein, bow, glove-50, glove-300, glove:FILE, bert, simcse, gpt2, or any "
        "encoder, perhaps with :cls, :mean or :last.")
    pooling: Pooling = _setting(
        "mean", "Dimension", "mean|cls|last", "Pooling where a representation names none.")
    dimension_sentences: Points | Literal["all"] = _setting(
        4096, "Dimension", "N|all", "Sentences sampled for TwoNN.")
    batch_size: Points = _setting(
        1024, "Dimension", "N", "Sentences in one TwoNN batch: the scale of the estimate.")
    batching: Literal["random", "consecutive"] = _setting(
        "random", "Dimension", "RULE", "random batches, or consecutive ones in corpus order.")
    discard: Annotated[float, Field(ge=0, lt=1)] = _setting(
        0.1, "Dimension", "SHARE", "Share of the largest ratios left out of the fit.")
    max_ties: Annotated[float, Field(ge=0, le=1)] = _setting(
        0.5, "Dimension", "SHARE", "No dimension where more points have equally near neighbours.")

    executor: Literal["local", "ray"] | None = _setting(
        None, "Running", "local|ray", "By default ray in a cluster or with several GPUs.")
    gpus: Annotated[int, Field(ge=0)] | None = _setting(
        None, "Running", "N", "Most GPUs to use or ask for; by default all that can be had.")
    shard_size: Count = _setting(
        1024, "Running", "N", "Sentences in one unit of work; changes no result.")
    dry_run: bool = _setting(
        False, "Running", "", "Show what would be measured, and embed nothing.")
    # fmt: on

    @model_validator(mode="before")
    @classmethod
    def _same_occurrences(cls, given: dict[str, Any]) -> dict[str, Any]:
        least, most = given.get("min_occurrences"), given.get("max_occurrences")
        if least is not None and most is None:
            return given | {"max_occurrences": least}
        if least is None and most not in (None, "all"):
            return given | {"min_occurrences": most}
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Study:
        if (self.pos or self.unit == "lemma") and self.segmenter != "auto":
            raise ValueError("--pos and --unit lemma need CoNLL-U's own tokens: --segmenter auto")
        most = self.max_occurrences
        if "entropy" in self.measures and most != "all" and self.min_samples > most:
            raise ValueError(f"--min-samples is above the {most} occurrences used of each word")
        return self

    @property
    def model_names(self) -> list[str]:
        """The models of ``--model``. A comma in the name of a folder parts nothing."""
        whole = Path(self.model.removeprefix("elmo:")).expanduser()
        return [self.model] if os.path.isdir(whole) else _listed(self.model) or [""]  # noqa: PTH112

    def subset(self, names: str) -> dict[str, Any]:
        """The settings whose ``names`` are given, parted by spaces."""
        return {name: getattr(self, name) for name in names.split()}

    def only(self, names: str) -> Study:
        """A copy with these settings alone, so that reading any other is an error."""
        copy = self.model_copy()
        for name in Study.model_fields.keys() - names.split():
            del vars(copy)[name]
        return copy


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def make_study(from_file: Mapping[str, Any] | None = None, /, **flags: Any) -> Study:
    """Flags override the study file, which overrides the preset. None means not given."""
    given = {
        name: value
        for source in (from_file or {}, flags)
        for name, value in source.items()
        if value is not None
    }
    for name in given.keys() - Study.model_fields.keys():
        close = difflib.get_close_matches(name, Study.model_fields, n=1)
        raise InputError(f"unknown setting {name!r}" + (f"; is it {close[0]!r}?" if close else ""))
    try:
        return Study(**PRESETS.get(str(given.get("preset")), {}) | given)
    except ValidationError as error:
        problem = min(error.errors(), key=lambda e: not e["loc"] or e["loc"][0] not in given)
        message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if problem["loc"]:
            name = str(problem["loc"][0])
            message = f"{flag(name)} {given.get(name)!s:.60}: {message}"
        raise InputError(message) from None
    except TypeError as error:
        raise InputError(f"a setting has the wrong type: {first_line(error)}") from None
