"""A model's files from the Hugging Face hub, or from its cache on this machine."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path

from equiplex.errors import InputError, first_line
from equiplex.hub_timeout import limit_hub_timeout

WEIGHT_FILES = ("model*.safetensors", "pytorch_model*.bin")
"""A model's weights are the files that match the first of these that any file does."""
_TOKENIZER_FILES = ["config.json", "*token*.json", "vocab.*", "merges.txt", "*.model"]


def resolve(name: str, revision: str | None) -> Path:
    """The snapshot folder, named after its commit, of a branch, tag or commit of a model."""
    import huggingface_hub as hub

    with _asking_for(name, revision):
        cached = hub.try_to_load_from_cache(name, "config.json", revision=revision)
        if isinstance(cached, str):
            return Path(cached).parent
        return Path(hub.hf_hub_download(name, "config.json", revision=revision)).parent


def download(name: str, commit: str, *, weights: bool) -> Path:
    """The snapshot folder, with all of the tokenizer's files and, if asked, the weights'."""
    with _asking_for(name, commit):
        folder = _complete(name, commit, _TOKENIZER_FILES)
        if weights:
            # Weights that are here in part or whole go before those in another format.
            for files in ([file.name for file in folder.iterdir()], _listing(name, commit)):
                if kinds := [p for p in WEIGHT_FILES if any(fnmatch(file, p) for file in files)]:
                    patterns = [kinds[0], f"{kinds[0].replace('*', '')}.index.json"]
                    return _complete(name, commit, patterns, announce=True)
        return folder


def model_card(name: str, commit: str) -> Path | None:
    """The model's README, if it has one that can be had."""
    import huggingface_hub as hub

    if "README.md" in _listing(name, commit):
        with suppress(InputError), _asking_for(name, commit):
            return Path(hub.hf_hub_download(name, "README.md", revision=commit))
    cached = hub.try_to_load_from_cache(name, "README.md", revision=commit)
    return Path(cached) if isinstance(cached, str) else None


def _listing(name: str, commit: str) -> list[str]:
    """The model's files, as the cache noted them when a download began; else none."""
    import huggingface_hub as hub

    try:
        return [file.path for file in hub.get_cached_repo_tree(name, revision=commit)]
    except hub.errors.CachedRepoTreeNotFoundError:
        return []


def _complete(name: str, commit: str, patterns: list[str], *, announce: bool = False) -> Path:
    """Download the matching files, unless the cached listing shows that every one is here."""
    import huggingface_hub as hub

    def snapshot(offline: bool) -> Path:
        folder = hub.snapshot_download(
            name,
            revision=commit,
            allow_patterns=patterns,
            ignore_patterns="*/*",
            local_files_only=offline,
        )
        return Path(folder)

    if _listing(name, commit):
        with suppress(hub.errors.LocalEntryNotFoundError):
            return snapshot(offline=True)
        if announce:
            print(f"Downloading {name}; later runs use the copy.", file=sys.stderr)
    return snapshot(offline=False)


@contextmanager
def _asking_for(name: str, revision: str | None) -> Iterator[None]:
    """Turn the hub's errors into one line that says what to do."""
    from huggingface_hub import errors

    limit_hub_timeout()
    try:
        yield
    except errors.GatedRepoError as error:
        raise InputError(
            f"the model {name} is gated: accept its terms at https://huggingface.co/{name}, "
            "then sign in with `hf auth login`"
        ) from error
    except errors.RepositoryNotFoundError as error:
        raise InputError(
            f"the model {name!r} is not a folder, and the Hugging Face hub has no public model of "
            "that name: check its spelling or, if it is private, sign in with `hf auth login`"
        ) from error
    except errors.RevisionNotFoundError as error:
        raise InputError(f"the model {name} has no revision {revision!r}") from error
    except errors.RemoteEntryNotFoundError as error:
        raise InputError(f"{name} has no config.json, so it is no transformers model") from error
    except Exception as error:  # the client raises its own, its HTTP library's and the system's
        raise InputError(
            f"the model {name!r} is not a folder and could not be had from the Hugging Face hub: "
            f"{getattr(error, 'server_message', None) or first_line(error)}".splitlines()[0]
        ) from error
