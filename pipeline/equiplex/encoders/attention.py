"""Attention within each of several sequences that are laid end to end, without padding.

Both kinds take the (tokens, 3 * width) queries, keys and values, and give (tokens, width).
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional


class OneByOne:
    """Each sequence by itself. It wastes no work on padding, which suits a CPU."""

    def __init__(self, lengths: Sequence[int], heads: int, causal: bool, device: str) -> None:
        self.bounds, self.heads, self.causal = np.cumsum([0, *lengths]), heads, causal

    def __call__(self, qkv: Tensor) -> Tensor:
        from equiplex.numerics.attention import attend

        is_half = qkv.dtype == torch.bfloat16
        bits = qkv.view(torch.uint16) if is_half else qkv.float().view(torch.uint32)
        parts = bits.numpy().reshape(len(qkv), 3, self.heads, -1)
        return torch.from_numpy(attend(parts, self.bounds, self.causal)).flatten(1)


class AllAtOnce:
    """One call for the whole batch, padded to its longest sequence. Many calls starve a GPU."""

    def __init__(self, lengths: Sequence[int], heads: int, causal: bool, device: str) -> None:
        sizes = torch.tensor(lengths)
        real = torch.arange(max(lengths)) < sizes[:, None]
        # Padding repeats a sequence's last token, to which nothing then attends.
        self.padded = (real.flatten().cumsum(0) - 1).view(real.shape).to(device)
        self.unpadded = real.flatten().nonzero()[:, 0].to(device)
        self.mask = None if causal else real[:, None, None].to(device)
        self.heads, self.causal = heads, causal

    def __call__(self, qkv: Tensor) -> Tensor:
        q, k, v = qkv[self.padded].unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        heads = functional.scaled_dot_product_attention(q, k, v, self.mask, is_causal=self.causal)
        return heads.transpose(1, 2).flatten(2).flatten(0, 1)[self.unpadded]
