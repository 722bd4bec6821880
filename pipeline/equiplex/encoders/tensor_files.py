"""The files that hold a model's tensors, read without running any code from them."""

import json
from pathlib import Path
from typing import cast

import torch
from safetensors.torch import load_file
from torch import Tensor

from equiplex.encoders.old_format import is_old_format, read_old_format


def weight_files(folder: Path) -> list[Path]:
    """Those that transformers would read. A folder may also hold variants of them."""
    for name in ("model.safetensors", "pytorch_model.bin"):
        if (folder / name).exists():
            return [folder / name]
        if (index := folder / f"{name}.index.json").exists():
            shards = json.loads(index.read_bytes())["weight_map"].values()
            return [folder / shard for shard in sorted(set(shards))]
    return []


def read_tensors(file: Path) -> dict[str, Tensor]:
    """By name, on the CPU. Files in the newer formats are mapped, and so read only where used."""
    if file.suffix == ".safetensors":
        return load_file(file)
    if is_old_format(file):
        return read_old_format(file)
    return cast(dict[str, Tensor], torch.load(file, "cpu", weights_only=True, mmap=True))


def read_weights(folder: Path) -> dict[str, Tensor]:
    return {name: t for file in weight_files(folder) for name, t in read_tensors(file).items()}
