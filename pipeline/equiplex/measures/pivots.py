"""Which languages of a parallel corpus lend their words' meanings to the others."""

from collections import Counter
from collections.abc import Iterator, Sequence

from equiplex.corpus.languages import matching, require
from equiplex.corpus.typology import genus_of, same_language
from equiplex.errors import InputError
from equiplex.measures.language import Corpus, Language, threshold_text

MOST_PIVOTS = 8
_PREFERRED = "en ru id fi es ar ja hi tr ko vi zh hu de fr he el pl pt it".split()
"""Multilingual models know these well. The first eight are of eight genera and five families."""


def choose_pivots(corpus: Corpus) -> list[str]:
    """Those of ``--pivots``; or up to eight that the model knows, of different genera first."""
    if names := corpus.work.study.pivots:
        return _named(corpus, names)
    chosen: list[str] = []
    for tag in _candidates(corpus, chosen):
        if not _why_unfit(corpus, tag, chosen):
            chosen.append(tag)
        if len(chosen) == MOST_PIVOTS:
            break
    return chosen


def line_counts(corpus: Corpus) -> dict[str, int]:
    """The sentences of each language that has translations."""
    return {
        tag: language.sample.facts["columns"]["sentences"]
        for tag, language in corpus.languages.items()
        if language.sample.lines
    }


def _candidates(corpus: Corpus, chosen: Sequence[str]) -> Iterator[str]:
    """The best pivot of those left, given the ones ``chosen`` so far."""
    lines = line_counts(corpus)
    most = max(lines.values(), default=0)
    models = {tag: corpus.languages[tag].word_model.key for tag in lines}
    users = Counter(models.values())

    def drawbacks(tag: str) -> tuple[int, bool, bool, int, str]:
        base, genus = tag.partition("-")[0], genus_of(tag)
        related = genus is not None and genus in map(genus_of, chosen)
        place = _PREFERRED.index(base) if base in _PREFERRED else len(_PREFERRED)
        return -users[models[tag]], lines[tag] < 0.9 * most, related, place, tag

    left = set(lines)
    while left:
        left.remove(best := min(left, key=drawbacks))
        yield best


def _named(corpus: Corpus, names: Sequence[str]) -> list[str]:
    chosen: list[str] = []
    for name in names:
        tags = matching(require(name, "--pivots"), corpus.languages)
        if len(tags) != 1:
            present = ", ".join(tags or sorted(corpus.languages))
            raise InputError(f"--pivots {name}: name one of the run's languages: {present:.200}")
        if why := _why_unfit(corpus, tags[0], chosen):
            raise InputError(f"--pivots {name}: {why}")
        chosen += tags
    return chosen


def _why_unfit(corpus: Corpus, tag: str, chosen: Sequence[str]) -> str | None:
    language = corpus.languages[tag]
    if not language.sample.lines:
        return why_unmatched(language)
    if twin := next((other for other in chosen if same_language(tag, other)), None):
        return f"it is the same language as the pivot {twin}"
    if not language.sample.facts["columns"]["words"]:
        return f"no word {threshold_text(language.study)}"
    if chosen and language.word_model.key != corpus.languages[chosen[0]].word_model.key:
        return f"it has another model than the pivot {chosen[0]}, and pivots must share one"
    return language.why_unknown(language.word_model)


def why_unmatched(language: Language) -> str:
    """For a language that has no translations."""
    if reason := language.corpus.unmatched.get(language.tag):
        return reason
    if language.study.parallel == "no":
        return "--parallel no leaves out translations"
    return "no translations, as the corpus was not recognised as parallel"
