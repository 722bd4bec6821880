"""The fast path: BERT-like models and GPT-2, with no padding and no work that is not used."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from equiplex.encoders.attention import AllAtOnce, OneByOne
from equiplex.encoders.linear import Activation, Linear
from equiplex.encoders.weights import Part, Weights

Norm = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Block:
    qkv: Linear
    out: Linear
    attention_norm: Norm
    up: Linear
    down: Linear
    feed_norm: Norm


class Unpadded:
    """A ``Network`` up to the layer ``deepest``. Only its matrix products are in ``dtype``."""

    def __init__(self, weights: Weights, deepest: int, dtype: torch.dtype, device: str) -> None:
        epsilon = weights.epsilon  # the norms must not keep ``weights`` alive

        def linear(*parts: Part, gelu: Activation | None = None) -> Linear:
            weight, bias = (torch.cat(tensors) for tensors in zip(*parts, strict=True))
            return Linear(weight, bias, dtype=dtype, device=device, gelu=gelu)

        def norm(part: Part) -> Norm:
            weight, bias = (tensor.to(device, torch.float32) for tensor in part)
            return lambda x: functional.layer_norm(x, bias.shape, weight, bias, epsilon)

        self.longest, self.width = weights.positions.shape
        self.heads, self.is_decoder = weights.heads, weights.is_decoder
        self.depth = len(weights.blocks)
        self.attention = OneByOne if device == "cpu" else AllAtOnce
        self.words = weights.words.to(device)
        self.positions = weights.positions.to(device, torch.float32)
        self.norm = norm(weights.norm)
        self.blocks = [
            Block(
                linear(*block.qkv),
                linear(block.out),
                norm(block.attention_norm),
                linear(block.up, gelu=weights.gelu),
                linear(block.down),
                norm(block.feed_norm),
            )
            for block in weights.blocks[:deepest]
        ]

    def __call__(
        self, ids: Tensor, lengths: Sequence[int], layers: Sequence[int], used: Tensor | slice
    ) -> list[Tensor]:
        attend = self.attention(lengths, self.heads, self.is_decoder, str(ids.device))
        positions = torch.cat([torch.arange(n) for n in lengths]).to(ids.device)
        x = self.words[ids] + self.positions[positions]
        if not self.is_decoder:
            x = self.norm(x)
        states = {0: x[used]} if 0 in layers else {}
        for layer, block in enumerate(self.blocks[: max(layers)], start=1):
            attended = attend(block.qkv(block.attention_norm(x) if self.is_decoder else x))
            if layer == max(layers):  # no later layer attends to the other tokens
                x, attended, used = x[used], attended[used], slice(None)
            x = block.out(attended, plus=x)
            if self.is_decoder:
                x = block.down(block.up(block.feed_norm(x)), plus=x)
            else:
                x = block.attention_norm(x)
                x = block.feed_norm(block.down(block.up(x), plus=x))
            if layer in layers:
                states[layer] = x[used]
        if self.is_decoder and self.depth in layers:
            states[self.depth] = self.norm(x)
        return [states[layer] for layer in layers]
