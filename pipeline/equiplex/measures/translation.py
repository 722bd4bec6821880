"""Form against meaning in a parallel corpus, where a token means what its translations do.

Only the pivots are embedded, so the model need not know the language that is measured.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean, median
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from equiplex.corpus.sample import REFERENCE_SENTENCES
from equiplex.corpus.typology import same_language
from equiplex.errors import NotEstimableError, NotParallelError, UnknownLanguageError
from equiplex.measures.language import Corpus, Language
from equiplex.measures.measure import (
    REAL,
    SENTENCE_SETTINGS,
    TEXT,
    Findings,
    Measure,
    MeasureTask,
    Quantity,
    Reason,
    column,
)
from equiplex.measures.pivots import choose_pivots, line_counts, why_unmatched
from equiplex.numerics import Array
from equiplex.tasks.links import Link, PivotVectors, occurrence_tokens, side_of
from equiplex.tasks.models import word_model
from equiplex.tasks.sample import Sample

if TYPE_CHECKING:
    from equiplex.numerics.links import Links

_SETTINGS = f"{SENTENCE_SETTINGS} repeats segmenter unit pos punctuation max_sentences pivots"
_ENOUGH_TOKENS = 10
_SURE_LINK = 0.3
"""The probability from which a link is shown as an occurrence's translation."""


@dataclass(frozen=True, eq=False)
class _FromLinks(MeasureTask):
    sample: Sample
    links: tuple[Link, ...]
    """To each pivot but the language's own."""
    short: bool
    """Whether it has far fewer lines than most languages, and so poorer links."""

    @property
    def strength(self) -> float:
        return fmean(link.facts["strength"] for link in self.links)

    def why_weak(self) -> str | None:
        from equiplex.numerics.links import why_weak

        return why_weak(self.strength)

    def caveats(self, quantity: str) -> list[Reason]:
        why = "under half of the lines that most languages have, too few to compare by translation"
        return [Reason(quantity, "unlike_text", why)] * self.short

    def tokens(self) -> tuple[Array, Array, Array]:
        """The word, sentence and unit of each token of the sentences that pivots have embedded."""
        tokens, units = self.sample.read("tokens"), self.sample.read("leading")["unit"].to_numpy()
        tokens = tokens[: int(np.searchsorted(tokens["sentence"].to_numpy(), REFERENCE_SENTENCES))]
        sentences = tokens["sentence"].to_numpy()
        return tokens["word"].to_numpy(), sentences, units[sentences]


@dataclass(frozen=True, eq=False)
class FormsPerMeaning(_FromLinks):
    """All that the links tell without a model."""

    version = 1

    def measure(self) -> Findings:
        from equiplex.numerics.translation import forms_per_meaning

        found = Findings(columns={"link_strength": self.strength})
        if why := self.why_weak():
            return replace(found, reasons=[Reason("forms_per_meaning", "weak_links", why)])
        pivots = ((link.links(), side_of(link.pivot).stems) for link in self.links)
        return replace(
            found,
            estimates={"forms_per_meaning": forms_per_meaning(pivots, *self.tokens())},
            tables={"occurrences": pa.table({"translations": self._translations()})},
            reasons=self.caveats("forms_per_meaning"),
        )

    def _translations(self) -> pa.Array:
        """For each sampled occurrence, its likeliest partners, as in ``de:partei; fr:parti``."""
        from equiplex.numerics.links import best_partners

        tokens = occurrence_tokens(self.sample)
        parts: list[list[str]] = [[] for _ in tokens]
        for link in self.links:
            partners = best_partners(link.links(), tokens, _SURE_LINK)
            rows = np.flatnonzero(partners >= 0)
            numbers = link.pivot.read("tokens")["word"].take(partners[rows])
            words = link.pivot.read("vocabulary")["word"].take(numbers).to_pylist()
            for row, word in zip(rows.tolist(), words, strict=True):
                parts[row].append(f"{link.pivot.language}:{word}")
        return pa.array(["; ".join(some) or None for some in parts], TEXT)


@dataclass(frozen=True, eq=False)
class TranslatedPolysemy(_FromLinks):
    version = 3

    vectors: PivotVectors

    def lenders(self) -> Iterator[tuple["Links", Array]]:
        """The links to each pivot, and its tokens' vectors."""
        return ((link.links(), self.vectors.of(link.pivot.language)) for link in self.links)

    def meanings(self) -> Array:
        """(tokens, d) for the first rows of the sample's ``tokens``; zero for one with no link."""
        from equiplex.numerics.translation import token_meanings

        return token_meanings(len(self.tokens()[0]), self.lenders())

    def measure(self) -> Findings:
        from equiplex.numerics.translation import mean_without_each, translated_polysemy

        name, pivots = "translated_polysemy", self._pivots()
        if why := self.why_weak():
            return Findings(tables={"pivots": pivots}, reasons=[Reason(name, "weak_links", why)])
        meanings, (words, sentences, units) = self.meanings(), self.tokens()
        estimate, scores = translated_polysemy(meanings, words, sentences, units)
        if not estimate:
            return Findings(reasons=[Reason(name, "no_words", "no word has links in two lines")])
        # Fewer pivots give a higher score, and a pivot has to do without itself. So that the other
        # languages have no advantage, they do without each pivot in turn.
        if len(self.links) == len(set(self.vectors.languages)):
            values = mean_without_each(meanings, self.lenders(), words, sentences)
            pivots = pivots.append_column("without", pa.array(values, REAL))
            if known := [value for value in values if value is not None]:
                estimate = replace(estimate, value=fmean(known))
        tables = {"words": pa.table({name: self._by_word(scores, words)}), "pivots": pivots}
        return Findings({name: estimate}, tables=tables, reasons=self.caveats(name))

    def _by_word(self, scores: dict[int, float], tokens: Array) -> pa.Array:
        """The scores of the sample's words. In a long text, some are too rare among ``tokens``."""
        rows, counts = self.sample.read("vocabulary")["row"].to_numpy(), np.bincount(tokens)
        enough = np.minimum(self.sample.read("words")["sampled"].to_numpy(), _ENOUGH_TOKENS)
        found: list[float | None] = [None] * len(enough)
        for word, score in scores.items():
            if rows[word] >= 0 and counts[word] >= enough[rows[word]]:
                found[rows[word]] = score
        return pa.array(found, REAL)

    def _pivots(self) -> pa.Table:
        rows = [(link.pivot.language, link.facts["strength"]) for link in self.links]
        return pa.table(list(zip(*rows, strict=True)), names=["pivot", "link_strength"])


def _pivot_vectors(corpus: Corpus) -> PivotVectors:
    shards = []
    for tag in corpus.pivots:
        if not (pivot := corpus.languages.get(tag)):
            raise NotEstimableError(f"the pivot {tag} failed")
        if pivot.why_unknown(pivot.word_model):
            raise UnknownLanguageError(f"the pivot {tag} is unknown; name others with --pivots")
        shards += [(task, tag) for task in pivot.embeddings(pivot.word_model) if task.every_word]
    return PivotVectors(corpus.work, *zip(*shards, strict=True))


def _tasks(language: Language) -> list[MeasureTask]:
    corpus, work, sample = language.corpus, language.work, language.sample
    if not sample.lines:
        raise NotParallelError(why_unmatched(language))
    pivots = [tag for tag in corpus.pivots if not same_language(tag, language.tag)]
    if not pivots:
        raise NotEstimableError("no other language can be a pivot, which the model must know")
    vectors = _pivot_vectors(corpus)
    links = tuple(Link(work, sample, corpus.languages[tag].sample) for tag in pivots)
    lines = line_counts(corpus)
    short = lines[language.tag] < median(lines.values()) / 2
    return [
        TranslatedPolysemy(work, sample, links, short, vectors),
        FormsPerMeaning(work, sample, links, short),
    ]


MEASURE = Measure(
    quantities=[
        Quantity(
            "translated_polysemy",
            "translated polysemy",
            "How unlike each other the translations of a word's uses are, on average over the "
            "words of the text: 0 if they are all alike, and about 1 if they are unrelated",
            _SETTINGS,
            method="one less the mean cosine between the meanings of a word's tokens in different"
            " sentences, averaged over tokens. A token's meaning is the sum of the model's"
            " vectors of its translations in some pivot languages other than its own, "
            "weighted by the links of a symmetric IBM Model 1",
            confounds=["link_strength"],
            validated=True,
            averaged=True,
            word_column="translated_polysemy",
            most=2.0,
        ),
        Quantity(
            "forms_per_meaning",
            "forms per meaning",
            "How many of the language's word forms translate one word of another language, as if "
            "they were equally common",
            _SETTINGS,
            method="two to the power of the entropy of a word form given the stem of its linked "
            "translation, with the entropy averaged over the pivot languages",
            confounds=["link_strength"],
            least=1.0,
        ),
    ],
    tasks=_tasks,
    needs=["words"],
    models=word_model,
    pivots=choose_pivots,
    columns={
        "languages": [
            column("link_strength", REAL, "Share of tokens linked to a pivot's, beyond chance")
        ],
        "words": [
            column(
                "translated_polysemy",
                REAL,
                "One less the mean cosine between the translations of its tokens",
            )
        ],
        "pivots": [
            column("pivot", TEXT, "A language that it is read through"),
            column("link_strength", REAL, "Share of tokens linked to this pivot's, beyond chance"),
            column("without", REAL, "Its translated_polysemy through the other pivots alone"),
        ],
        "occurrences": [
            column("translations", TEXT, "Its partners in the pivots, as in de:partei; fr:parti")
        ],
    },
)
