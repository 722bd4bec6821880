"""Find a model and pin its exact version, without loading it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path, PureWindowsPath
from typing import Any

import xxhash

from equiplex.encoders import hub
from equiplex.errors import InputError, first_line

ELMO = "elmo:"
ELMO_FILES = ("config.json", "char.dic", "word.dic", "token_embedder.pkl", "encoder.pkl")
_ELMO_DEPTH = 2
_TEXT_FILES = ("*.json", "*.txt", "*.model")  # the configuration and the tokenizer
_DEPTH_KEYS = ("num_hidden_layers", "n_layer", "n_layers", "num_layers", "encoder_layers")

Mix = tuple[tuple[int, float], ...]
"""A token's vector as a weighted sum of layers: each layer with its weight."""


def mean_of(layers: tuple[int, ...]) -> Mix:
    return tuple((layer, 1 / len(layers)) for layer in layers)


@dataclass(frozen=True)
class Checkpoint:
    name: str
    """A hub name, an absolute folder, or ``elmo:`` and an absolute folder."""
    revision: str
    """The hub's commit, or a hash of the folder's files."""
    depth: int

    @property
    def is_elmo(self) -> bool:
        return self.name.startswith(ELMO)

    def layer_at(self, twelfths: int) -> int:
        """The layer at the same share of the depth as this one of twelve."""
        return int(self.depth * twelfths / 12 + 0.5)

    def word_layers(self, layer: int | None) -> tuple[int, ...]:
        """The layers whose mean is a token's vector."""
        if layer is None:
            return tuple(range(self.depth + 1)) if self.is_elmo else (self.layer_at(10),)
        if (
            isinstance(layer, bool)
            or not isinstance(layer, Integral)
            or not 0 <= layer <= self.depth
        ):
            raise InputError(f"{self.name} has layers 0 to {self.depth}, so no layer {layer!r}")
        return (int(layer),)

    def folder(self, *, weights: bool = True) -> Path:
        """Where the files are on this machine, after downloading those that it lacks."""
        local = Path(self.name.removeprefix(ELMO))
        if self.is_elmo:
            return local
        if local.is_absolute():
            folder = _transformer_folder(local)
        else:
            folder = hub.download(self.name, self.revision, weights=weights)
        if weights:
            _check_weights(folder)
        return folder

    def has_masked_word_head(self) -> bool:
        """Whether the transformer was saved with the layer that guesses hidden pieces."""
        kinds = _read_json(self.folder(weights=False) / "config.json").get("architectures") or []
        return any(kind.endswith("ForMaskedLM") for kind in kinds)

    def card_languages(self) -> list[str]:
        """The language tags in the transformer's model card; none if it has no readable card."""
        import yaml
        from huggingface_hub import metadata_load

        local = Path(self.name)
        card = (
            local / "README.md" if local.is_absolute() else hub.model_card(self.name, self.revision)
        )
        try:
            facts = (metadata_load(card) if card else None) or {}
        except OSError, ValueError, yaml.YAMLError:
            return []
        tags = []
        for listed in (facts.get("language", []), facts.get("language_bcp47", [])):
            tags += listed if isinstance(listed, list) else [listed]
        return ["no" if tag is False else str(tag) for tag in tags]  # YAML reads `no` as false


def find_checkpoint(model: str | Path) -> Checkpoint:
    """Resolve a hub name, a folder or ``elmo:FOLDER``. A model in the cache needs no network.

    ``NAME@REVISION`` pins a hub model to a commit, branch or tag. For a folder, the revision is
    the hash of its files, as ``run.json`` records it, and other files are refused.
    """
    if not isinstance(model, str | Path):
        raise InputError(f"the model must be a name or a folder, not {model!r}")
    name, revision = split_revision(str(model))
    path = _path_of(name)
    if name.startswith(ELMO):
        found = Checkpoint(f"{ELMO}{path}", hash_files(_elmo_files(path)), _ELMO_DEPTH)
    elif name and path.is_dir():
        folder = _transformer_folder(path)
        files = [file for pattern in _TEXT_FILES for file in folder.glob(pattern)]
        found = Checkpoint(str(path), hash_files(sorted(files + _weights(folder))), _depth(folder))
    elif path.is_file():
        raise InputError(f"the model {name} is a file; give the folder that holds config.json")
    elif not name or name.startswith((".", "/", "~")):
        raise InputError(f"the model folder {name!r} does not exist")
    else:
        folder = hub.resolve(name, revision)
        return Checkpoint(name, folder.name, _depth(folder))
    if revision not in (None, found.revision):
        raise InputError(
            f"the files in {path} are not those of the revision {revision}: they have the hash "
            f"{found.revision}; restore them, or name the model without @{revision}"
        )
    return found


def split_revision(model: str) -> tuple[str, str | None]:
    """The two parts of ``NAME@REVISION``. A folder may have an ``@`` in its own name."""
    name, _, revision = model.rpartition("@")
    if not (name and revision) or _path_of(model).exists():
        return model, None
    return name, revision


def elmo_architecture(folder: Path, config_path: str) -> Path | None:
    """The file in an ELMo folder that ``config_path`` of its config.json names, if it is there."""
    # That is a path on the machine that trained the model, with either kind of separator.
    name = PureWindowsPath(config_path).name
    return next((file for file in folder.iterdir() if file.name == name), None)


def hash_files(files: Iterable[Path]) -> str:
    digest = xxhash.xxh3_128()
    for file in files:
        with file.open("rb") as stream:
            while chunk := stream.read(1 << 22):
                digest.update(chunk)
    return digest.hexdigest()


def _path_of(name: str) -> Path:
    return Path(name.removeprefix(ELMO)).expanduser().absolute()


def _elmo_files(folder: Path) -> list[Path]:
    files = [folder / name for name in ELMO_FILES]
    for file in files:
        if not file.is_file():
            raise InputError(f"{file} is missing, so that is no ELMoForManyLangs folder")
    config = _read_json(folder / "config.json")
    named = config.get("config_path") if isinstance(config, dict) else None
    architecture = elmo_architecture(folder, str(named))
    return [*files, architecture] if architecture else files


def _read_json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except FileNotFoundError as error:
        hint = f"; for ELMo write {ELMO}{file.parent}" if any(file.parent.glob("**/*.dic")) else ""
        raise InputError(f"{file} is missing, so that is no model folder{hint}") from error
    except ValueError as error:
        raise InputError(f"{file} is damaged: {first_line(error)}") from error


def _transformer_folder(folder: Path) -> Path:
    """A sentence-transformers model may keep its transformer in a subfolder."""
    modules = folder / "modules.json"
    return folder / str(_read_json(modules)[0]["path"]) if modules.is_file() else folder


def _depth(folder: Path) -> int:
    config = _read_json(folder / "config.json")
    if isinstance(config, dict):  # a model of text and images describes its text part separately
        config = config.get("text_config") or config
    for key in _DEPTH_KEYS:
        if isinstance(config, dict) and isinstance(config.get(key), int):
            return int(config[key])
    hint = f"; for ELMo write {ELMO}{folder}" if (folder / "char.dic").exists() else ""
    raise InputError(f"{folder / 'config.json'} does not describe a text transformer{hint}")


def _weights(folder: Path) -> list[Path]:
    return next((found for p in hub.WEIGHT_FILES if (found := sorted(folder.glob(p)))), [])


def _check_weights(folder: Path) -> None:
    from safetensors import SafetensorError, safe_open

    if not (files := _weights(folder)):
        raise InputError(f"{folder / 'model.safetensors'} is missing: the model has no weights")
    for file in files:
        try:
            if file.suffix == ".safetensors":
                safe_open(file, "numpy").keys()
        except SafetensorError as error:
            raise InputError(f"{file} is damaged: {first_line(error)}") from error
