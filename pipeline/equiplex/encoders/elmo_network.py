"""Inference for ELMoForManyLangs models (Che et al., 2018), read from their published folders.

A character CNN and a word vector give each word a context-free vector, which two stacks of
projected LSTMs read in opposite directions. Every sentence starts from a zero state, so its
vectors do not depend on the other sentences of a call.
"""

import json
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from equiplex.encoders.catalog import elmo_architecture
from equiplex.encoders.tensor_files import read_tensors
from equiplex.errors import InputError

_START, _END, _UNKNOWN, _PAD = "<bos>", "<eos>", "<oov>", "<pad>"
_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {"relu": torch.relu, "tanh": torch.tanh}
_WORDS_PER_CHUNK = 256


@dataclass(frozen=True)
class _Settings:
    """What the weights do not reveal. The defaults are those of the published models."""

    activation: Callable[[Tensor], Tensor] = torch.relu
    slots: int = 50  # characters per word, counting its two boundary marks
    cell_clip: float = 3.0  # 0 turns a clip off
    projection_clip: float = 3.0


@dataclass(frozen=True)
class _Lstm:
    """One direction of one layer. Gates are stacked as input, forget, candidate, output."""

    from_input: Tensor
    from_state: Tensor
    bias: Tensor
    projection: Tensor


class ElmoNetwork:
    """The model in `folder`: `depth` LSTM layers that give vectors of `width` numbers."""

    def __init__(self, folder: Path, device: str = "cpu") -> None:
        self._device = device
        embedder = _Weights(folder / "token_embedder.pkl", device)
        self._word_table = embedder.take("word_emb_layer.embedding.weight", None, None)
        self._char_table = embedder.take("char_emb_layer.embedding.weight", None, None)
        self._filters = [
            embedder.affine(f"convolutions.{i}", None, self._char_table.shape[1], None)
            for i in range(max(1, embedder.count("convolutions.")))
        ]
        self._widest = max(weight.shape[2] for weight, _ in self._filters)
        features = sum(len(weight) for weight, _ in self._filters)
        self._highways = [
            embedder.affine(f"highways._layers.{i}", 2 * features, features)
            for i in range(embedder.count("highways._layers."))
        ]
        self._projection = embedder.affine("projection", None, self._word_table.shape[1] + features)

        self._settings = _read_settings(folder, self._widest)
        self._words = _read_lexicon(folder / "word.dic", len(self._word_table), _UNKNOWN)
        marks = (_START, _END, _UNKNOWN, _PAD, "<bow>", "<eow>")
        self._chars = _read_lexicon(folder / "char.dic", len(self._char_table), *marks)

        encoder = _Weights(folder / "encoder.pkl", device)
        size = len(self._projection[0])
        self.width: int = 2 * size
        self.depth: int = max(1, encoder.count("forward_layer_"))
        self._stacks = [
            [encoder.lstm(f"{direction}_layer_{i}", size) for i in range(self.depth)]
            for direction in ("forward", "backward")
        ]

    def knows(self, word: str) -> bool:
        """False when the word has no vector of its own and most of its characters have none."""
        word = word[: self._settings.slots - 2]
        return word in self._words or 2 * sum(char in self._chars for char in word) >= len(word)

    def __call__(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """Vectors of shape (depth + 1, words of all sentences in order, width), on the device.

        Layer 0 is the context-free vector, twice. In the other layers the forward half comes first.
        """
        ids = {_START: 0, _END: 1}
        cut = self._settings.slots - 2
        flat = [ids.setdefault(word[:cut], len(ids)) for words in sentences for word in words]
        vectors = torch.empty(
            self.depth + 1, len(flat), self.width, dtype=torch.float32, device=self._device
        )
        if not flat:
            return vectors
        tokens, table = self._index(flat), self._embed(list(ids))
        vectors[0] = table[tokens].repeat(1, 2)

        # Rows are packed step by step, longest sentence first, so the sentences still running are
        # always a prefix. Step 0 reads the opening mark; no word depends on the closing one.
        lengths = np.array([len(words) for words in sentences])
        order = np.argsort(-lengths, kind="stable")
        ends, lengths = np.cumsum(lengths)[order], lengths[order]
        step, sentence = np.nonzero(np.arange(lengths[0])[:, None] < lengths)
        running = [len(lengths), *np.bincount(step).tolist()]
        readings = (
            (_START, ends[sentence] - lengths[sentence] + step),
            (_END, ends[sentence] - 1 - step),
        )
        for stack, half, (mark, places) in zip(
            self._stacks, vectors.chunk(2, dim=2), readings, strict=True
        ):
            positions = self._index(places)
            rows = torch.cat([self._index([ids[mark]] * len(lengths)), tokens[positions]])
            states = self._recur(stack[0], table, running, rows)
            half[1, positions] = states[len(lengths) :]
            for layer, lstm in enumerate(stack[1:], start=2):
                states = states + self._recur(lstm, states, running)
                half[layer, positions] = states[len(lengths) :]
        return vectors

    def _index(self, values: object) -> Tensor:
        return torch.as_tensor(values, dtype=torch.int64, device=self._device)

    def _spell(self, word: str) -> list[int]:
        chars = self._chars
        letters = [word] if word in (_START, _END) else word
        # The models were trained with <eow> before each word and <bow> after it.
        return [chars["<eow>"], *(chars.get(c, chars[_UNKNOWN]) for c in letters), chars["<bow>"]]

    def _embed(self, words: list[str]) -> Tensor:
        """Context-free vectors, (words, width / 2)."""
        order = sorted(range(len(words)), key=lambda i: len(words[i]))
        table = self._word_table.new_empty(len(words), self.width // 2)
        for start in range(0, len(words), _WORDS_PER_CHUNK):
            chunk = order[start : start + _WORDS_PER_CHUNK]
            spelt = [self._spell(words[i]) for i in chunk]
            # Padding takes part in the pooling, but one window of it has the effect of them all.
            slots = min(self._settings.slots, max(map(len, spelt)) + self._widest)
            padded = [ids + [self._chars[_PAD]] * (slots - len(ids)) for ids in spelt]
            chars = self._char_table[self._index(padded)].transpose(1, 2).contiguous()
            # By default cuDNN would round a convolution's inputs to TF32, which has 10 bits.
            with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
                pooled = [F.conv1d(chars, *kernel).amax(dim=2) for kernel in self._filters]
            features = self._settings.activation(torch.cat(pooled, dim=1))
            for highway in self._highways:
                changed, carry = F.linear(features, *highway).chunk(2, dim=1)
                features = torch.lerp(changed.relu(), features, carry.sigmoid())
            rows = self._index([self._words.get(words[i], self._words[_UNKNOWN]) for i in chunk])
            features = torch.cat([self._word_table[rows], features], dim=1)
            table[self._index(chunk)] = F.linear(features, *self._projection)
        return table

    def _recur(
        self, lstm: _Lstm, inputs: Tensor, running: list[int], rows: Tensor | None = None
    ) -> Tensor:
        """Packed states for packed `inputs`, or `inputs[rows]`; step t has `running[t]` rows."""
        cell_clip, projection_clip = self._settings.cell_clip, self._settings.projection_clip
        projected = F.linear(inputs, lstm.from_input, lstm.bias)
        states = inputs.new_empty(sum(running), len(lstm.projection))
        cell = inputs.new_zeros(running[0], lstm.projection.shape[1])
        previous = None
        for start, stop in pairwise(accumulate(running, initial=0)):
            gates = projected[start:stop] if rows is None else projected[rows[start:stop]]
            if previous is not None:
                gates.addmm_(previous[: stop - start], lstm.from_state.T)
            write, keep, candidate, read = gates.chunk(4, dim=1)
            cell = cell[: stop - start].mul_(keep.sigmoid())
            cell.addcmul_(write.sigmoid(), candidate.tanh())
            if cell_clip:
                cell.clamp_(-cell_clip, cell_clip)
            previous = states[start:stop]
            torch.mm(cell.tanh().mul_(read.sigmoid()), lstm.projection.T, out=previous)
            if projection_clip:
                previous.clamp_(-projection_clip, projection_clip)
        return states


class _Weights:
    """A file of named tensors, each checked as it is taken."""

    def __init__(self, path: Path, device: str) -> None:
        try:
            path.open("rb").close()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        with warnings.catch_warnings(action="ignore"):  # torch warns of foreign pickles, then fails
            try:
                tensors = read_tensors(path)
            except MemoryError:
                raise
            except Exception as error:  # damaged bytes surface as almost any type
                unsafe = "GLOBAL" in str(error)
                cause = "refers to code, which is not run" if unsafe else "damaged or not weights"
                raise InputError(f"{path}: {cause}") from error
        if not isinstance(tensors, dict):
            raise InputError(f"{path}: holds a {type(tensors).__name__}, not named tensors")
        self._path, self._device, self._tensors = path, device, tensors

    def count(self, prefix: str) -> int:
        """How many modules are named `prefix` followed by a number."""
        names = (name for name in map(str, self._tensors) if name.startswith(prefix))
        return len({name.removeprefix(prefix).partition(".")[0] for name in names})

    def take(self, name: str, *shape: int | None) -> Tensor:
        """The tensor `name` as float32. None in `shape` accepts any size above zero."""
        tensor = self._tensors.get(name)
        if not isinstance(tensor, Tensor) or tensor.layout != torch.strided or tensor.is_meta:
            raise InputError(f"{self._path}: no tensor {name}, which an ELMo model has here")
        if tensor.ndim != len(shape) or any(
            not size or wanted not in (None, size)
            for size, wanted in zip(tensor.shape, shape, strict=True)
        ):
            expected = str(list(shape)).replace("None", "any")
            raise InputError(f"{self._path}: {name} has shape {list(tensor.shape)}, not {expected}")
        if not tensor.is_floating_point() or not tensor.float().isfinite().all():
            raise InputError(f"{self._path}: {name} has values that are not finite floats")
        return tensor.detach().to(self._device, torch.float32)

    def affine(self, name: str, *shape: int | None) -> tuple[Tensor, Tensor]:
        weight = self.take(f"{name}.weight", *shape)
        return weight, self.take(f"{name}.bias", len(weight))

    def lstm(self, name: str, size: int) -> _Lstm:
        projection = self.take(f"{name}.state_projection.weight", size, None)
        gates = 4 * projection.shape[1]
        from_input = self.take(f"{name}.input_linearity.weight", gates, size)
        return _Lstm(from_input, *self.affine(f"{name}.state_linearity", gates, size), projection)


def _read_text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text (byte {error.start})") from error


def _read_json(path: Path) -> Any:
    try:
        return json.loads(_read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON ({error})") from error


def _read_settings(folder: Path, widest_filter: int) -> _Settings:
    config = _read_json(folder / "config.json")
    if not isinstance(config, dict) or not isinstance(config.get("config_path"), str):
        raise InputError(f"{folder / 'config.json'}: no config_path, so not an ELMo configuration")
    path = elmo_architecture(folder, config["config_path"])
    if path is None:
        return _Settings()
    architecture = _read_json(path)
    try:
        embedder, encoder = architecture["token_embedder"], architecture["encoder"]
        settings = _Settings(
            _ACTIVATIONS[embedder["activation"]],
            int(embedder["max_characters_per_token"]),
            float(encoder["cell_clip"] or 0),
            float(encoder["proj_clip"] or 0),
        )
    except KeyError as error:
        raise InputError(f"{path}: missing or unsupported setting {error}") from error
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: not an ELMo architecture ({error})") from error
    if settings.slots < max(widest_filter, len(_START) + 2):
        raise InputError(f"{path}: max_characters_per_token is too small for this model")
    if not (settings.cell_clip >= 0 and settings.projection_clip >= 0):
        raise InputError(f"{path}: cell_clip and proj_clip must be 0 or more")
    return settings


def _read_lexicon(path: Path, rows: int, *required: str) -> dict[str, int]:
    """Map each entry of a .dic file to one of the `rows` rows of its embedding table."""
    lines = _read_text(path).rstrip().split("\n")
    lexicon = {}
    for number, line in enumerate(lines, start=1):
        entry, _, row = line.strip().rpartition("\t")
        if not (row.isdecimal() and len(row) < 10 and int(row) < rows):
            raise InputError(f"{path}: line {number} is not an entry, a tab and an id below {rows}")
        # ELMoForManyLangs reads any entry that is only white space as the ideographic space.
        lexicon[entry or "\u3000"] = int(row)
    if len(lines) != rows:
        raise InputError(f"{path}: {len(lines)} entries, but the weights have {rows}")
    if missing := [entry for entry in required if entry not in lexicon]:
        raise InputError(f"{path}: no entry for {', '.join(missing)}")
    return lexicon
