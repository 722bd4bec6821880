"""The command line: arguments in, tables out. Heavy imports wait until a command runs."""

import gc
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from equiplex.errors import InputError, first_line
from equiplex.study import Study, flag

app = typer.Typer(
    help="Are all languages equally complex? Sense entropy, polysemy and dimension from corpora.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Folder = Annotated[str, typer.Argument(metavar="DIR", help="A result folder.", show_default=False)]
DEMO_OCCURRENCES = 5


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"equiplex {version('equiplex')}")
        raise typer.Exit


@app.callback()
def options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Options that stand before the command."""


def _with_settings(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command one option for each named setting of the study, or for all of them."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        *parameters, _settings = inspect.signature(command).parameters.values()
        for name in names or Study.model_fields:
            field = Study.model_fields[name]
            if not isinstance(shown := field.json_schema_extra, dict):
                continue
            default = ",".join(field.default) if isinstance(field.default, tuple) else field.default
            switch = field.annotation in (bool, bool | None)
            negated = f"/{flag(f'no_{name}')}" if switch and field.default is None else ""
            option = typer.Option(
                flag(name) + negated,
                help=field.description,
                metavar=str(shown["form"]) or None,
                rich_help_panel=str(shown["group"]),
                show_default=False if switch or default is None else str(default),
            )
            kind = Annotated[(bool if switch else str) | None, option]  # type: ignore[valid-type]
            parameters.append(
                inspect.Parameter(
                    name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind
                )
            )
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        return command

    return decorate


@app.command()
@_with_settings()
def run(
    corpus: Annotated[
        str | None,
        typer.Argument(
            help="A folder with a file or subfolder per language, one file, a URL, or a name: "
            "ntrex, wikipedia, nltk:reuters, nltk:webtext, hf:OWNER/NAME.",
            show_default=False,
        ),
    ] = None,
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="Result folder or URL; required.")
    ] = None,
    config: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Settings in TOML, or the run.json of a run to repeat."),
    ] = None,
    **settings: Any,
) -> None:
    """Measure each language of a corpus. The same command again reuses finished work."""
    from equiplex.cli import display
    from equiplex.cli.bars import Bars
    from equiplex.workflow.run import LanguagesFailedError
    from equiplex.workflow.run import run as run_study

    try:
        with Bars() as bars:
            results = run_study(corpus, out, progress=bars, config=config, **settings)
    except LanguagesFailedError as error:
        if error.results:
            display.show_results(error.results)
        raise
    display.show_results(results)


@app.command()
@_with_settings("languages", "model", "executor")
def demo(
    out: Annotated[str, typer.Option(metavar="DIR", help="Result folder.")] = "results/demo",
    **settings: Any,
) -> None:
    """Run the real job on a small model-written sample in 32 languages."""
    run(str(Path(__file__).parents[1] / "demo"), out, min_occurrences=DEMO_OCCURRENCES, **settings)
    typer.echo(
        "\nThis sample is model-written and too small for conclusions: 50 sentences a language, "
        f"{DEMO_OCCURRENCES} occurrences a word.\nNext, measure real text:\n"
        "  equiplex run ntrex --out results/ntrex"
    )


@app.command()
def compare(
    folders: Annotated[
        list[str], typer.Argument(metavar="DIR...", help="Result folders.", show_default=False)
    ],
    margin: Annotated[
        str | None,
        typer.Option(
            help="The largest difference that counts as none: a share of each measure's mean "
            "(10%), a number in the measures' own units (0.05), or a list (5%,dimension=2). "
            "Without it, the stored verdicts stay."
        ),
    ] = None,
    covariates: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Your own table of languages, or a CLDF values.csv. Its numbers are correlated "
            "with the measures, and its genus and family columns classify the languages.",
        ),
    ] = None,
) -> None:
    """Tell which languages differ; with several folders, also whether the ranking persists."""
    from equiplex.analysis.compare import compare_folders
    from equiplex.analysis.persistence import persistence
    from equiplex.cli import comparison

    compared = compare_folders(folders, margin, covariates)
    for results in compared:
        comparison.show_comparison(results)
    if len(compared) > 1:
        comparison.show_persistence(*persistence(compared))


@app.command()
def report(folder: Folder) -> None:
    """Write DIR/report.html, one page that needs no network."""
    from equiplex.analysis.report import report as write_report

    typer.echo(write_report(folder))


@app.command()
def word(
    folder: Folder,
    typed: Annotated[
        str, typer.Argument(metavar="WORD", help="The word to look up.", show_default=False)
    ],
    language: Annotated[
        str | None, typer.Option(metavar="TAG", help="Its language, unless the run has only one.")
    ] = None,
    examples: Annotated[
        int, typer.Option(metavar="N", min=0, help="Sentences to show for each sense.")
    ] = 3,
) -> None:
    """Show a word's senses, with their shares, typical sentences and usual translations."""
    from equiplex.cli.word import show_word
    from equiplex.results.folder import load

    show_word(load(folder), typed, language, examples)


@app.command()
def export(
    folder: Folder,
    out: Annotated[str, typer.Option(metavar="FOLDER", help="Where to write.", show_default=False)],
    kind: Annotated[
        str, typer.Option("--format", metavar="csv|cldf|paper", help="Format.")
    ] = "csv",
) -> None:
    """Write the tables as CSV or CLDF, or a paper's figures, table, methods and references."""
    from equiplex.analysis.export import export as write_export

    for file in write_export(folder, out, format=kind):
        typer.echo(file)


def main() -> None:
    """Every error that a user can mend is one line and a non-zero exit."""
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("DATASETS_VERBOSITY", "error")
    gc.set_threshold(10_000)  # loading a model makes millions of objects, and little garbage
    try:
        status = app(standalone_mode=False, prog_name="equiplex")
    except (InputError, OSError) as error:
        status = _fail(first_line(error), 1)
    except typer.TyperException as error:
        message = error.format_message()
        status = _fail(message, 2) if message.strip() else 2
    if status == 130:
        typer.echo("Stopped. The same command goes on from here.", err=True)
    if "triton" not in sys.modules:  # it would list its uncollected objects on the screen
        gc.freeze()  # spares the interpreter a second of collecting torch on its way out
    sys.exit(status)


def _fail(message: str, status: int) -> int:
    typer.echo(f"Error: {message}", err=True)
    return status
