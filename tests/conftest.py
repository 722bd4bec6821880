"""Tiny random models, small corpora and the public data sets."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import equiplex as eq
from equiplex.hub_timeout import limit_hub_timeout
from tiny import DEMO, build_model

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("EQUIPLEX_DATA", ROOT.parent / "shared" / "data"))

limit_hub_timeout()  # for the references, which ask the hub themselves
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def need(condition, reason):
    """Skip without something that CI installs; in CI, fail."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def cli(*arguments, **options):
    command = [sys.executable, "-m", "equiplex", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def assert_same_tables(a, b, ignore=()):
    """Equal, but for float rounding."""
    for name in ("languages", "curves", "words", "occurrences", "dimensions", "scales"):
        first, second = getattr(a, name), getattr(b, name)
        assert len(first) == len(second), name
        for field in first.schema:
            if field.name not in ignore:
                ours, theirs = first[field.name].to_pylist(), second[field.name].to_pylist()
                if field.type == "double":  # nulls become NaN
                    ours, theirs = first[field.name].to_numpy(), second[field.name].to_numpy()
                    theirs = pytest.approx(theirs, rel=2e-3, abs=2e-3, nan_ok=True)
                assert ours == theirs, f"{name}.{field.name}"


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip(f"the public corpora are not in {DATA}")
    return DATA


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """The folder of a random 4-layer BERT that knows every character of the demo."""
    return str(build_model(tmp_path_factory.mktemp("model")))


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Three languages of the demo. Do not change it."""
    folder = tmp_path_factory.mktemp("corpus")
    for language in ("de", "en", "zh"):
        shutil.copy(DEMO / f"{language}.txt", folder)
    return folder


@pytest.fixture(scope="session")
def small(model):
    """Settings under which the demo gives numbers."""
    return {"model": model, "min_occurrences": 5}


@pytest.fixture(scope="session")
def baseline(corpus, small, tmp_path_factory):
    """An undisturbed one-process run on ``corpus``."""
    return eq.run(corpus, out=tmp_path_factory.mktemp("baseline"), executor="local", **small)
