"""What a run tells while it works."""


class Progress:
    """Tells nothing. The command line overrides these to draw bars. Calls may come from threads."""

    def expect(self, stage: str, amount: int) -> None:
        """``stage`` has this much more to do."""

    def advance(self, stage: str, amount: int) -> None:
        """``stage`` has done this much more."""

    def say(self, text: str) -> None:
        """Something that the user should know now."""

    def failed(self, language: str, cause: str) -> None:
        """A language has failed, and the run goes on."""
