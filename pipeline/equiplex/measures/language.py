"""What a measure is given: one language as one model sees it, and the corpus around it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from equiplex.errors import NoWordsError, UnknownLanguageError
from equiplex.study import Study
from equiplex.tasks.embed import CheckLanguage, Embed, ModelUse
from equiplex.tasks.group import Group
from equiplex.tasks.matching import ComparedWords
from equiplex.tasks.models import WORDS, Use
from equiplex.tasks.sample import Sample
from equiplex.tasks.task import Task, Work


@dataclass
class Corpus:
    """The languages that could be sampled, and what was settled for all of them together."""

    work: Work
    finish: Callable[[Sequence[Task]], None] | None
    """Runs tasks now, for a measure that must know their facts. None in a dry run."""
    unmatched: Mapping[str, str]
    """Why languages of a parallel corpus could not be matched line by line."""
    languages: dict[str, Language] = field(default_factory=dict)
    compared: ComparedWords = field(default_factory=ComparedWords)
    pivots: Sequence[str] = ()


@dataclass
class Language:
    corpus: Corpus
    sample: Sample
    """It is finished."""
    uses: Mapping[str, Use]
    """What the measures' ``models`` asked for."""

    @property
    def tag(self) -> str:
        return self.sample.language

    @property
    def work(self) -> Work:
        return self.corpus.work

    @property
    def study(self) -> Study:
        return self.work.study

    @property
    def word_model(self) -> ModelUse:
        use = self.uses[WORDS]
        assert isinstance(use, ModelUse)
        return use

    def why_unknown(self, use: ModelUse) -> str | None:
        """The reason to think that the study's model has not learned this language, if any."""
        if self.study.unknown_languages == "measure" or not self.corpus.finish:
            return None
        check = CheckLanguage(
            self.work, self.tag, self.sample.opening, use.checkpoint.revision, use
        )
        self.corpus.finish([check])
        reason = check.facts["reason"]
        return reason and f"{reason}; --unknown-languages measure overrides this"

    def embeddings(self, use: ModelUse) -> tuple[Embed, ...]:
        """The forward passes of a model. Those of the word model serve every measure."""
        if use.mixes and (reason := self.why_unknown(use)):
            raise UnknownLanguageError(reason)
        words = use == self.uses.get(WORDS) and self.sample.facts["columns"]["words"] > 0
        pivot = words and self.tag in self.corpus.pivots
        tasks = (
            Embed(self.work, shard, use, words, pivot and shard.has_reference)
            for shard in self.sample.shards
        )
        return tuple(task for task in tasks if task.size)

    @property
    def word_vectors(self) -> Group:
        """The vectors of the sampled occurrences, by word."""
        if not self.sample.facts["columns"]["words"]:
            raise NoWordsError(f"no word {threshold_text(self.study)}")
        return Group(self.work, self.embeddings(self.word_model))


def threshold_text(study: Study) -> str:
    """What a word does to be measured."""
    if study.max_occurrences == "all":
        return f"occurs at least {study.min_occurrences} times"
    return f"occurs in at least {study.min_occurrences} sentences"
