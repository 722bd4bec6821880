"""What is known of a run and of each of its languages, as the flow goes on."""

from dataclasses import dataclass, field

from equiplex.corpus.sources import Source
from equiplex.corpus.wordlist import WordList
from equiplex.measures.measure import MeasureTask, Reason
from equiplex.tasks.matching import ComparedWords, WordMatching
from equiplex.tasks.models import Use
from equiplex.tasks.read import Read
from equiplex.tasks.sample import Sample


@dataclass
class ModelPass:
    """One language with one model of ``--model``."""

    tasks: list[MeasureTask] = field(default_factory=list)
    reasons: list[Reason] = field(default_factory=list)
    """Of the measures that have no task."""


@dataclass
class LanguageState:
    source: Source
    listed: WordList | None
    uses: list[dict[str, Use]]
    """For each model of ``--model``, what the measures read this language with."""
    text: Read = field(init=False)
    sample: Sample | None = None
    passes: list[ModelPass] = field(default_factory=list)
    error: Exception | None = None

    @property
    def tag(self) -> str:
        return self.source.language


@dataclass
class RunState:
    languages: list[LanguageState]
    revisions: dict[str, str]
    """Of each model, by the name that it was asked for by."""
    precision: str
    all_tokens: bool = True
    """False where the sources' tokens are only some chosen words."""
    parallel: bool = False
    pivots: list[str] = field(default_factory=list)
    matching: WordMatching = field(default_factory=lambda: WordMatching(ComparedWords(), {}, []))

    @property
    def working(self) -> list[LanguageState]:
        """The languages that have not failed."""
        return [language for language in self.languages if not language.error]

    def restarted(self) -> RunState:
        """The same run, with nothing known of its work."""
        languages = [LanguageState(old.source, old.listed, old.uses) for old in self.languages]
        return RunState(languages, self.revisions, self.precision, self.all_tokens)
