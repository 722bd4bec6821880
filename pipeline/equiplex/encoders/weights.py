"""The tensors of the architectures that have a fast path, read straight from a model's files.

That spares importing transformers. The files are mapped, so of the word embeddings, which are most
of a multilingual model, only the rows in use are ever read.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from torch import Tensor

from equiplex.encoders.linear import Activation
from equiplex.encoders.tensor_files import read_weights

_GELU: dict[str, Activation] = {"gelu": "none", "gelu_new": "tanh", "gelu_pytorch_tanh": "tanh"}

# The parts of a block: query, key, value, attention output, its norm, up, down, their norm.
_BERT_PARTS = (
    "attention.self.query attention.self.key attention.self.value attention.output.dense "
    "attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm"
)
_DISTILBERT_PARTS = (
    "attention.q_lin attention.k_lin attention.v_lin attention.out_lin "
    "sa_layer_norm ffn.lin1 ffn.lin2 output_layer_norm"
)
_GPT2_PARTS = "attn.c_attn attn.c_proj ln_1 mlp.c_fc mlp.c_proj ln_2"


class Part(NamedTuple):
    """A linear layer, whose weight is (outputs, inputs), or a layer norm."""

    weight: Tensor
    bias: Tensor


class BlockWeights(NamedTuple):
    qkv: list[Part]
    """Queries, keys and values, in one part or in three."""
    out: Part
    attention_norm: Part
    up: Part
    down: Part
    feed_norm: Part


@dataclass(frozen=True)
class Weights:
    words: Tensor
    positions: Tensor
    """Row i is added to a sequence's token i."""
    norm: Part
    """It follows the embeddings or, in a decoder, the last block."""
    blocks: list[BlockWeights]
    heads: int
    gelu: Activation
    epsilon: float
    is_decoder: bool = False


def known_weights(folder: Path) -> Weights | None:
    """None for any model that is not exactly as expected. transformers then runs or refuses it."""
    config = json.loads((folder / "config.json").read_bytes())
    read = _READERS.get(config.get("model_type"))
    if not read or config.get("is_decoder") or config.get("quantization_config"):
        return None
    try:
        return read(config, folder)
    except KeyError:  # a setting, an activation or a tensor
        return None


def _bert(config: dict[str, Any], folder: Path) -> Weights | None:
    if config.get("position_embedding_type", "absolute") != "absolute":
        return None
    is_roberta = config["model_type"] != "bert"
    tensors = _tensors(folder, "roberta." if is_roberta else "bert.")
    first = config.get("pad_token_id", 1) + 1 if is_roberta else 0  # it counts on from the padding
    positions = tensors["embeddings.position_embeddings.weight"][first:].float()
    return Weights(
        tensors["embeddings.word_embeddings.weight"],
        positions + tensors["embeddings.token_type_embeddings.weight"][0],
        _part(tensors, "embeddings.LayerNorm"),
        _blocks(tensors, "encoder.layer", config["num_hidden_layers"], _BERT_PARTS),
        config["num_attention_heads"],
        _GELU[config["hidden_act"]],
        config.get("layer_norm_eps", 1e-12),
    )


def _distilbert(config: dict[str, Any], folder: Path) -> Weights:
    tensors = _tensors(folder, "distilbert.")
    return Weights(
        tensors["embeddings.word_embeddings.weight"],
        tensors["embeddings.position_embeddings.weight"],
        _part(tensors, "embeddings.LayerNorm"),
        _blocks(tensors, "transformer.layer", config["n_layers"], _DISTILBERT_PARTS),
        config["n_heads"],
        _GELU[config["activation"]],
        1e-12,
    )


def _gpt2(config: dict[str, Any], folder: Path) -> Weights | None:
    if not config.get("scale_attn_weights", True) or config.get("scale_attn_by_inverse_layer_idx"):
        return None
    tensors = _tensors(folder, "transformer.")
    # GPT-2 stores the weights of its linear layers as (inputs, outputs).
    tensors |= {name: tensor.T for name, tensor in tensors.items() if _is_matrix(name, tensor)}
    return Weights(
        tensors["wte.weight"],
        tensors["wpe.weight"],
        _part(tensors, "ln_f"),
        _blocks(tensors, "h", config["n_layer"], _GPT2_PARTS),
        config["n_head"],
        _GELU[config.get("activation_function", "gelu_new")],
        config["layer_norm_epsilon"],
        is_decoder=True,
    )


_READERS = dict.fromkeys(("bert", "roberta", "xlm-roberta", "camembert"), _bert) | {
    "distilbert": _distilbert,
    "gpt2": _gpt2,
}


def _is_matrix(name: str, tensor: Tensor) -> bool:
    return name.startswith("h.") and tensor.ndim == 2


def _blocks(
    tensors: Mapping[str, Tensor], stack: str, depth: int, parts: str
) -> list[BlockWeights]:
    blocks = []
    for index in range(depth):
        found = [_part(tensors, f"{stack}.{index}.{name}") for name in parts.split()]
        blocks.append(BlockWeights(found[:-5], *found[-5:]))
    return blocks


def _part(tensors: Mapping[str, Tensor], name: str) -> Part:
    if f"{name}.gamma" in tensors:  # the first BERTs' names for a norm's weight and bias
        return Part(tensors[f"{name}.gamma"], tensors[f"{name}.beta"])
    return Part(tensors[f"{name}.weight"], tensors[f"{name}.bias"])


def _tensors(folder: Path, prefix: str) -> dict[str, Tensor]:
    """By their names without the ``prefix`` that they have in a model saved with a head."""
    return {name.removeprefix(prefix): tensor for name, tensor in read_weights(folder).items()}
